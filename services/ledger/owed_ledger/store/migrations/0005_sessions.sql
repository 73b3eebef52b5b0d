-- Browsers that are signed in, and sign-in links that have not been used. Each stands for a token.
CREATE TABLE owed.sessions (
    secret_hash bytea PRIMARY KEY,
    kind text NOT NULL CHECK (kind IN ('session', 'link')),
    token_id text COLLATE "C" NOT NULL REFERENCES owed.tokens,
    expires_at timestamptz NOT NULL
);
CREATE INDEX sessions_by_age ON owed.sessions (expires_at);
