-- The log, in the shape that `eventsourcing` reads. Its one writer numbers the events without holes.
CREATE TABLE owed.events (
    notification_id bigint NOT NULL,
    originator_version integer NOT NULL,
    originator_id text COLLATE "C" NOT NULL,
    topic text NOT NULL,
    state bytea NOT NULL,
    PRIMARY KEY (originator_id, originator_version)
);
CREATE UNIQUE INDEX events_in_order ON owed.events (notification_id);
-- Lets a service load and follow the workspaces and jobs without reading the rest of the log.
CREATE INDEX events_of_the_catalogue ON owed.events (notification_id)
    WHERE originator_id LIKE 'job/%' OR originator_id LIKE 'workspace/%';

-- Tells an agent's memory of this ledger from its memory of another.
CREATE TABLE owed.identity (id text NOT NULL);
INSERT INTO owed.identity VALUES (replace(gen_random_uuid()::text, '-', ''));

-- The answers to commands that may yet be sent again.
CREATE TABLE owed.answers (
    id text PRIMARY KEY,
    expires timestamptz NOT NULL,
    body bytea NOT NULL
);

CREATE TABLE owed.outputs (
    period timestamptz NOT NULL,
    written_at timestamptz NOT NULL,
    dropped bigint NOT NULL,
    slot integer NOT NULL,
    attempt integer NOT NULL,
    text text NOT NULL,
    PRIMARY KEY (slot, period, attempt)
);
CREATE INDEX outputs_by_age ON owed.outputs (written_at);

-- One row for each agent process that has spoken lately.
CREATE TABLE owed.presence (
    workspace text NOT NULL,
    agent text NOT NULL,
    instance text NOT NULL,
    host text NOT NULL,
    concurrency integer NOT NULL,
    room integer NOT NULL,
    gone boolean NOT NULL,
    seen_at timestamptz NOT NULL,
    PRIMARY KEY (workspace, agent, instance)
);

-- The latest messages that the ledger could not use. `workspace` is null where none is known.
CREATE TABLE owed.set_aside (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL,
    workspace text,
    source text NOT NULL,
    cause text NOT NULL,
    size integer NOT NULL,
    excerpt text NOT NULL
);
