-- The receivers of the dispatcher that alerts. Their URLs stay in its settings.
CREATE TABLE owed.receivers (
    id text PRIMARY KEY,
    name text NOT NULL,
    workspaces text[] NOT NULL,
    fault text,                 -- why its URL is unusable, or why the latest delivery failed
    told text                   -- JSON. Not a projection: a replay leaves it alone, and so alerts nobody
);

-- Messages to receivers, stored in the transaction that changes `told`.
CREATE TABLE owed.alerts (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    receiver text NOT NULL REFERENCES owed.receivers ON DELETE CASCADE,
    kind text NOT NULL CHECK (kind IN ('alert', 'notice', 'test')),
    title text NOT NULL,
    body text NOT NULL,
    created_at timestamptz NOT NULL,
    due_at timestamptz,         -- of the next try; null once sent, and after a test's one try
    tries integer NOT NULL DEFAULT 0,
    fault text,
    sent_at timestamptz,
    CHECK (sent_at IS NULL OR due_at IS NULL)
);
CREATE INDEX alerts_unsent ON owed.alerts (receiver) WHERE due_at IS NOT NULL;
