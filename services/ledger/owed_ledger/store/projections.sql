-- The projections. Each row follows from one aggregate's events, so all of this is disposable.
-- It runs with the search path on an empty schema: `owed_read`, or a replay's copy of it.

CREATE TABLE jobs (
    id text COLLATE "C" PRIMARY KEY,
    workspace text NOT NULL,
    name text NOT NULL,
    created_at timestamptz NOT NULL,
    floor timestamptz
);

CREATE TABLE slots (
    slot integer PRIMARY KEY,
    job_id text COLLATE "C" NOT NULL,
    destination text NOT NULL
);
CREATE INDEX slots_by_job ON slots (job_id);

CREATE TABLE plans (
    id text COLLATE "C" PRIMARY KEY,
    workspace text NOT NULL,
    name text NOT NULL,
    state text NOT NULL,
    created_at timestamptz NOT NULL,
    created_by text NOT NULL,
    job text NOT NULL,
    periods bigint NOT NULL,
    plan_order text,
    pace interval
);
CREATE INDEX plans_by_age ON plans (workspace, created_at);

-- Obligations and gaps. Manual runs aside, the rows of one slot never overlap.
CREATE TABLE records (
    period timestamptz NOT NULL,
    last timestamptz,           -- a gap's last period; null for an obligation
    count bigint,               -- a gap's periods; null for an obligation
    since timestamptz,          -- while in hand: when it was queued or offered
    deadline timestamptz,       -- of the offer
    superseded_by timestamptz,
    slot integer NOT NULL,
    job_version integer NOT NULL,
    attempts integer NOT NULL,
    policy_version integer,
    open boolean NOT NULL,      -- in an owed state; a manual run may be open, but is never owed
    manual boolean NOT NULL,
    uncertain boolean NOT NULL,
    delayed boolean NOT NULL,
    state text NOT NULL,
    trigger text,
    reason text,
    content_version text,
    stage text,
    reference text,
    decided_by text,
    plan text,
    offer text,                 -- the run, or else the reconciliation, that awaits its agent
    agent text,                 -- of the offer
    PRIMARY KEY (slot, period),
    CHECK (state <> 'pending' OR offer IS NOT NULL),
    CHECK (state <> 'completed' OR stage IS NOT NULL)
);
CREATE INDEX records_open ON records (state, slot, period) WHERE open;
CREATE INDEX records_disposed ON records (state, slot, period) WHERE NOT open AND state <> 'completed';
CREATE INDEX records_reconciling ON records (slot, period) WHERE offer IS NOT NULL AND state <> 'pending';
CREATE INDEX records_planned ON records (plan, state) WHERE plan IS NOT NULL;

-- Each slot's latest automatic period on record.
CREATE VIEW latest_records AS
SELECT slots.job_id, slots.slot, latest.*
FROM slots
CROSS JOIN LATERAL (
    SELECT coalesce(last, period) AS period, state, reason
    FROM records
    WHERE records.slot = slots.slot AND NOT manual
    ORDER BY records.period DESC
    LIMIT 1
) AS latest;

-- A job's reference point: the ledger has answered for every period up to it, and for none after.
CREATE VIEW reference_points AS
SELECT
    id AS job_id,
    workspace,
    greatest(latest.period, created_at, floor) AS reference,
    latest.completed            -- at every destination; spares `status` a second look at a healthy job
FROM jobs
CROSS JOIN LATERAL (
    SELECT max(period) AS period, every(state = 'completed') IS NOT false AS completed
    FROM latest_records
    WHERE job_id = jobs.id
) AS latest;
