-- The read model. Any change to this file makes the next gate drop the schema and project it again from the topics.
-- Times are microseconds since 1970.
-- Each table's comment says how erasure reaches it.

-- Ids and marks are plain text, not a domain: a type made anew by a rebuild would break each prepared statement.

CREATE TABLE identity (layout text NOT NULL, log text NOT NULL, instance uuid NOT NULL DEFAULT gen_random_uuid());
COMMENT ON TABLE identity IS 'No content.';

CREATE TABLE progress (
    partition int PRIMARY KEY, ready boolean NOT NULL, step bigint NOT NULL, time bigint NOT NULL,
    offsets jsonb NOT NULL
) WITH (fillfactor = 10);
COMMENT ON TABLE progress IS 'No content.';

CREATE TABLE memories (
    tenant text COLLATE "C" NOT NULL, id text COLLATE "C" PRIMARY KEY, seq bigint NOT NULL, phase text NOT NULL,
    revision int, stored_from int, wanted_from int, type text, turn text,
    scope text COLLATE "C", marks text[] COLLATE "C", slot text COLLATE "C", replaceable boolean,
    checksum text, fingerprint text, echo text COLLATE "C", echoes text[] COLLATE "C", episode text,
    author text, owner text, agent text, pipeline text, origin text, stated_at bigint,
    derived_from text[], derivation text, purpose text, has_people boolean, pii_categories text[],
    recorded_at bigint, valid_from bigint, dated boolean, valid_to bigint,
    superseded_at bigint, conflicted_until bigint, stale_at bigint,
    clock_start bigint, own_limit bigint, expires_at bigint, limited_by text, keep_until bigint, review_by bigint,
    policy_ids text[], policy_version int, legal_basis text, strategy text, archive_for bigint
);
CREATE INDEX ON memories (tenant, seq);
CREATE INDEX ON memories (scope, seq);
CREATE INDEX ON memories (echo);
-- Only a memory that was corrected, or is about others, has more echoes than that one.
CREATE INDEX ON memories USING gin (echoes) WITH (fastupdate = off) WHERE cardinality(echoes) > 1;
-- Every look-up scans the pending list, so it stays short.
CREATE INDEX ON memories USING gin (marks) WITH (gin_pending_list_limit = 256);
CREATE INDEX ON memories (expires_at) WHERE phase = 'live';
CREATE INDEX ON memories ((expires_at + archive_for)) WHERE phase = 'archived';
CREATE INDEX ON memories (conflicted_until) WHERE conflicted_until IS NOT NULL;
CREATE INDEX ON memories (id) WHERE stored_from < wanted_from;
COMMENT ON TABLE memories IS 'No content: marks only. A purge deletes the row.';

-- The only table with content. It is cut into parts so that a scrub locks one small part at a time, and nothing in
-- it is indexed, sampled or compressed, so that the heap and the WAL are the only places where its text can be.
CREATE TABLE bodies (
    tenant text, id text COLLATE "C", revision int, at bigint, content_is_json boolean,
    content text STORAGE EXTERNAL, metadata text STORAGE EXTERNAL, subject text STORAGE EXTERNAL,
    about text[] STORAGE EXTERNAL, key text STORAGE EXTERNAL, source text STORAGE EXTERNAL,
    thread text STORAGE EXTERNAL, words bytea STORAGE EXTERNAL, vectors halfvec[] STORAGE EXTERNAL,
    PRIMARY KEY (id, revision)
) PARTITION BY HASH (id);
COMMENT ON TABLE bodies IS 'Content. A purge deletes the rows; a scrub rewrites their parts and clears the WAL.';
DO $$
DECLARE name text;
BEGIN
    FOR part IN 0..15 LOOP
        EXECUTE format('CREATE TABLE bodies_%s PARTITION OF bodies FOR VALUES WITH (MODULUS 16, REMAINDER %1$s)
                        WITH (toast_tuple_target = 4080)', part);
        EXECUTE format('COMMENT ON TABLE bodies_%s IS %L', part, obj_description('bodies'::regclass));
    END LOOP;
    FOREACH name IN ARRAY '{content,metadata,subject,about,key,source,thread,words,vectors}'::text[] LOOP
        EXECUTE format('ALTER TABLE bodies ALTER %I SET STATISTICS 0', name);
    END LOOP;
END $$;

-- Where removed text may still lie in files: a part of `bodies`, or 'log' for Kafka and the WAL alone.
CREATE TABLE litter (
    number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, place text NOT NULL, at timestamptz NOT NULL DEFAULT now()
);
COMMENT ON TABLE litter IS 'No content.';

-- Topic settings that a scrub has changed for the moment, with what they were. NULL is the broker's default.
CREATE TABLE borrowed (topic text, setting text, original text, PRIMARY KEY (topic, setting));
COMMENT ON TABLE borrowed IS 'No content.';

-- Tells a gateway whether what it keeps of a scope, or a tenant, still holds. A new memory raises `last_seq`, and any
-- other change gives a new `version`.
CREATE TABLE versions (id text COLLATE "C" PRIMARY KEY, version uuid DEFAULT gen_random_uuid(), last_seq bigint)
    WITH (fillfactor = 50);
COMMENT ON TABLE versions IS 'No content: marks only.';

CREATE TABLE remnants (
    tenant text COLLATE "C", id text COLLATE "C", type text, turn text, agent text, purpose text, policy_ids text[],
    recorded_at bigint, purged_at bigint, cause text, PRIMARY KEY (tenant, id)
);
COMMENT ON TABLE remnants IS 'No content: it is what a soft delete leaves.';

CREATE TABLE lineage (source text COLLATE "C", id text COLLATE "C", PRIMARY KEY (source, id));
CREATE INDEX ON lineage (id);
COMMENT ON TABLE lineage IS 'No content. An edge goes once no descendant is left.';

-- The ledger. `pending` rows are the purges that remain, and `rank` orders them so that descendants go first.
CREATE TABLE revoked (
    id text COLLATE "C", page bigint, tenant text COLLATE "C", at bigint, cause text, receipt text COLLATE "C",
    strategy text, tombstone boolean,
    rank bigint, pending boolean, PRIMARY KEY (id, page)
);
CREATE INDEX ON revoked (tenant, rank) WHERE pending;
CREATE INDEX ON revoked (receipt, pending) WHERE receipt IS NOT NULL;
COMMENT ON TABLE revoked IS 'No content: ids only, kept so that nothing brings them back.';

CREATE TABLE tombstones (tenant text COLLATE "C", id text COLLATE "C" PRIMARY KEY, at bigint, until bigint);
CREATE INDEX ON tombstones (until);
COMMENT ON TABLE tombstones IS 'No content: keyed marks, dropped after the longest retention.';

CREATE TABLE cursors (
    tenant text COLLATE "C", id text COLLATE "C", step bigint, next_offset bigint, time bigint, PRIMARY KEY (tenant, id)
);
COMMENT ON TABLE cursors IS 'No content.';

CREATE TABLE trees (
    tenant text COLLATE "C", id text COLLATE "C", size bigint, hashes text[], signed_size bigint, signed_at bigint,
    PRIMARY KEY (tenant, id)
) WITH (fillfactor = 30);
COMMENT ON TABLE trees IS 'No content.';

CREATE TABLE policies (
    tenant text COLLATE "C", id text COLLATE "C", version int, text text, own boolean, applied_at bigint,
    initiator text, redate_from bigint, redate_below bigint, PRIMARY KEY (tenant, id)
);
CREATE INDEX ON policies (tenant) WHERE redate_from < redate_below;
COMMENT ON TABLE policies IS 'No content: policy text stands in clear.';

CREATE TABLE credentials (
    tenant text COLLATE "C", id text COLLATE "C", role text, label text, agent text, scopes text[], purposes text[],
    origin text, access text,
    all_subjects boolean, operator boolean, created_at bigint, revoked_at bigint, PRIMARY KEY (tenant, id)
);
COMMENT ON TABLE credentials IS 'No content: subjects appear as marks.';

CREATE TABLE cuts (
    tenant text COLLATE "C", id text COLLATE "C" PRIMARY KEY, marks text[] COLLATE "C", ends jsonb,
    person text COLLATE "C", at bigint
);
CREATE INDEX ON cuts ((marks[1]));
CREATE INDEX ON cuts (person) WHERE person IS NOT NULL;
CREATE INDEX ON cuts (at) WHERE ends IS NOT NULL;
COMMENT ON TABLE cuts IS 'No content: marks only.';

CREATE TABLE holds (
    tenant text COLLATE "C", id text COLLATE "C", restricts boolean, marks text[] COLLATE "C", ids text[] COLLATE "C",
    "case" text, owner text,
    placed_at bigint, review_by bigint, PRIMARY KEY (tenant, id)
);
COMMENT ON TABLE holds IS 'No content: marks and labels only.';

CREATE TABLE receipts (
    tenant text COLLATE "C", id text COLLATE "C" PRIMARY KEY, request text, stage text, seq bigint, credential text,
    initiator text,
    "case" text, due bigint, count bigint, derived bigint, others bigint, archived bigint, strategy text,
    requested_at bigint, purged_at bigint, removed_at bigint, scrubbed_at bigint, declared_until bigint,
    unverified text[], complete_at bigint, expires_at bigint
);
CREATE INDEX ON receipts (stage, tenant, requested_at);
CREATE INDEX ON receipts (expires_at) WHERE expires_at IS NOT NULL;
COMMENT ON TABLE receipts IS 'No content. A receipt is dropped at the end of its own lifetime.';

CREATE TABLE backups (
    tenant text COLLATE "C", id text COLLATE "C", started_at bigint, expires_at bigint, finished boolean,
    PRIMARY KEY (tenant, id)
);
COMMENT ON TABLE backups IS 'No content.';

CREATE TABLE copies (
    tenant text COLLATE "C", id text COLLATE "C", credential text, registered_at bigint, deadline bigint,
    confirmed bigint,
    confirmed_at bigint, PRIMARY KEY (tenant, id)
);
COMMENT ON TABLE copies IS 'No content.';

CREATE TABLE audit (
    tenant text COLLATE "C", id text COLLATE "C", seq bigint, at bigint, action text, reason text, detail text,
    position text,
    memory_id text COLLATE "C", revision int, memory_ids text[], count bigint, checksum text, policy_ids text[],
    policy_version int, strategy text, pii_categories text[], agent text, pipeline text, purpose text, initiator text,
    "case" text,
    due bigint, target text, PRIMARY KEY (tenant, seq)
);
CREATE INDEX ON audit (id) WHERE id <> '';
CREATE INDEX ON audit (memory_id) WHERE memory_id IS NOT NULL AND id <> '';
COMMENT ON TABLE audit IS 'No content: ids, keyed checksums and labels only.';

-- The audit trail in sums, for history and charts. A shape stands for the six columns after it. The two tables take
-- the place of indexes on `audit`: they cost a row for each shape in a step, where an index costs one for each entry.
CREATE TABLE audit_days (
    tenant text COLLATE "C", day int, shape bytea, action text, reason text, detail text, agent text, policy_ids text[],
    pii_categories text[], entries bigint, first_seq bigint, last_seq bigint, PRIMARY KEY (tenant, day, shape)
) WITH (fillfactor = 70);
COMMENT ON TABLE audit_days IS 'No content: labels and counts only.';

-- Which runs of 1,024 entries hold a shape, so that a search reads only those.
CREATE TABLE audit_blocks (tenant text COLLATE "C", shape bytea, block bigint, PRIMARY KEY (tenant, shape, block));
COMMENT ON TABLE audit_blocks IS 'No content.';

CREATE TABLE checkpoints (
    tenant text COLLATE "C", id text COLLATE "C", size bigint, at bigint, note text, PRIMARY KEY (tenant, id)
);
COMMENT ON TABLE checkpoints IS 'No content. It holds the latest checkpoint of each tenant.';

-- Who was given each memory, from the audit entries of reads.
CREATE TABLE recipients (
    id text COLLATE "C", recipient text COLLATE "C", exported boolean, PRIMARY KEY (id, recipient, exported)
);
COMMENT ON TABLE recipients IS 'No content: ids and labels only.';
