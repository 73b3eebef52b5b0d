-- API tokens. A revoked one keeps its row, so that its secret can never be registered again.
CREATE TABLE owed.tokens (
    id text COLLATE "C" PRIMARY KEY,
    secret_hash bytea NOT NULL UNIQUE,
    name text NOT NULL,
    role text NOT NULL CHECK (role IN ('viewer', 'operator', 'admin')),
    workspace text CHECK (workspace IS NOT NULL OR role = 'admin'),
    created_at timestamptz NOT NULL,
    created_by text NOT NULL,
    revoked_at timestamptz
);
-- A name goes on record as an actor, so it means one token at a time. But each home has its own `admin`.
CREATE UNIQUE INDEX tokens_by_name ON owed.tokens (workspace, name) NULLS NOT DISTINCT
    WHERE revoked_at IS NULL AND name <> 'admin';
