-- The last event of each workspace that the broker has confirmed. The greatest is the feed's cursor.
CREATE TABLE owed.feed_published (
    workspace text PRIMARY KEY,
    position bigint NOT NULL
);

-- How far each named subscriber has handled its workspace's events.
CREATE TABLE owed.subscribers (
    workspace text NOT NULL,
    name text NOT NULL,
    position bigint NOT NULL CHECK (position >= 0),
    PRIMARY KEY (workspace, name)
);
