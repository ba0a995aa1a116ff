#include "store/postgres/schema.h"

#include <functional>

#include <fmt/format.h>

#include "store/log.h"
#include "store/too_new.h"

namespace sluice::postgres {
namespace {

// Each segment is a table of its own, so that dropping it leaves nothing to vacuum.
constexpr std::string_view tables_and_functions = R"(
IF to_regnamespace('sluice') IS NULL THEN CREATE SCHEMA sluice; END IF;

CREATE TABLE sluice.cluster (version bigint NOT NULL, secret bytea NOT NULL);
INSERT INTO sluice.cluster VALUES (1, uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()));

CREATE TABLE sluice.nodes (
  id bigint PRIMARY KEY,
  address text NOT NULL,
  peer_address text NOT NULL,
  takeover_millis bigint NOT NULL,
  beats bigint NOT NULL DEFAULT 0,
  wants_shards boolean NOT NULL DEFAULT false,
  catalog_version bigint NOT NULL DEFAULT 0,
  cut_from bigint[] NOT NULL DEFAULT '{}',
  joined_at timestamptz NOT NULL DEFAULT now(),
  seen_at timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 20);

CREATE TABLE sluice.logs (
  name text PRIMARY KEY,
  node bigint NOT NULL DEFAULT 0,
  token bigint NOT NULL DEFAULT 0,
  last_frame bigint NOT NULL DEFAULT 0,
  last_hash bigint NOT NULL DEFAULT 0,
  last_segment bigint NOT NULL DEFAULT 0,
  oldest_segment bigint NOT NULL DEFAULT 1,
  kept_from bigint NOT NULL DEFAULT 1
) WITH (fillfactor = 10);

CREATE FUNCTION sluice.take_over(log text, old_token bigint, frame bigint, hash bigint, new_token bigint, taker bigint)
RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN
  PERFORM sluice.begin_write();
  -- An owner that vanished between a statement's last two packets holds the row until TCP gives up, hours later.
  PERFORM pg_terminate_backend(holder.pid) FROM sluice.logs, pg_stat_activity AS holder
  WHERE name = log AND holder.backend_xid = logs.xmax AND holder.wait_event = 'ClientRead'
    AND holder.xact_start < now() - interval '1 second';
  INSERT INTO sluice.logs (name) VALUES (log) ON CONFLICT DO NOTHING;
  UPDATE sluice.logs SET token = new_token, node = taker
  WHERE name = log AND token = old_token AND last_frame = frame AND last_hash = hash
    AND (node = taker OR node NOT IN (SELECT id FROM sluice.nodes))
    AND (taker = 0 OR taker IN (SELECT id FROM sluice.nodes));
  RETURN FOUND;
END $$;

-- Gives the first segment that is still there, or NULL if the row has changed. One that a dump is reading stays.
CREATE FUNCTION sluice.trim(log text, held_token bigint, frame bigint, hash bigint, wanted bigint)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  kept bigint;
BEGIN
  PERFORM sluice.begin_write();
  SELECT kept_from, least(wanted, oldest_segment) INTO kept, wanted FROM sluice.logs
  WHERE name = log AND token = held_token AND last_frame = frame AND last_hash = hash FOR UPDATE;
  IF NOT FOUND THEN RETURN NULL; END IF;
  -- Each table takes several locks, of which a transaction has few.
  FOR segment IN kept .. least(wanted - 1, kept + 31) LOOP
    BEGIN
      EXECUTE format('LOCK sluice.%1$I NOWAIT; DROP TABLE sluice.%1$I', log || '/' || segment);
    EXCEPTION WHEN lock_not_available THEN EXIT;
    END;
    kept := segment + 1;
  END LOOP;
  UPDATE sluice.logs SET kept_from = kept WHERE name = log;
  RETURN kept;
END $$;
)";

// Every write calls begin_write first. It refuses a process whose format level is below the database's (release 1
// declares none). It also makes the commit durable whatever the session's settings, enables the warning for an
// unreplicated commit, and bounds lock waits. Level 1 has the same function without the level check, and its
// append leaves a new table to the login role.
std::string level_2_changes() {
  return fmt::format(R"(
CREATE OR REPLACE FUNCTION sluice.begin_write() RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  needed bigint := (SELECT max(version) FROM sluice.cluster);
  declared bigint := coalesce(nullif(current_setting('sluice.format_level', true), ''), '1');
BEGIN
  IF declared < needed THEN
    RAISE 'the database has format level %, and needs a newer Sluice: this one reads up to level %', needed, declared;
  END IF;
  RETURN set_config('lock_timeout', '2s', true) || set_config('client_min_messages', 'warning', true) ||
         set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), true) <> '';
END $$;

CREATE OR REPLACE FUNCTION sluice.append(log text, held_token bigint, frame bigint, hash bigint, new_hash bigint,
  segment bigint, oldest bigint, start bigint, salt bigint, header bytea, bodies bytea, facts bytea)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  frames text := format('sluice.%I', log || '/' || segment);
BEGIN
  PERFORM sluice.begin_write();
  IF frame = 0 THEN INSERT INTO sluice.logs (name) VALUES (log) ON CONFLICT DO NOTHING; END IF;
  UPDATE sluice.logs SET last_frame = frame + 1, last_hash = new_hash, last_segment = segment, oldest_segment = oldest
  WHERE name = log AND token = held_token AND last_frame = frame AND last_hash = hash;
  IF NOT FOUND THEN RETURN false; END IF;
  IF start = 0 THEN
    EXECUTE format('CREATE TABLE %s (start bigint PRIMARY KEY, salt bigint, header bytea, bodies bytea, facts bytea)
                    WITH (autovacuum_enabled = false, toast_tuple_target = 8160)', frames);
    -- Uncompressed, so that one body can be read without the rest of its frame.
    EXECUTE format('ALTER TABLE %s ALTER bodies SET STORAGE EXTERNAL, ALTER facts SET STORAGE EXTERNAL', frames);
    {}
  END IF;
  EXECUTE format('INSERT INTO %s VALUES ($1, $2, $3, $4, $5)', frames) USING start, salt, header, bodies, facts;
  RETURN true;
END $$;

ALTER TABLE sluice.nodes ADD COLUMN IF NOT EXISTS profile bytea;
UPDATE sluice.cluster SET version = 2 WHERE version < 2;
)",
                     handing_to_owner("'TABLE ' || frames"));
}

// For a new schema, which holds only what this login role has just made.
std::string handing_all_to_owner() {
  return fmt::format(R"(DECLARE made text; BEGIN
FOR made IN SELECT format('TABLE sluice.%I', tablename) FROM pg_tables WHERE schemaname = 'sluice'
  UNION ALL SELECT 'FUNCTION ' || oid::regprocedure FROM pg_proc WHERE pronamespace = to_regnamespace('sluice')
LOOP {} END LOOP;
END;)",
                     handing_to_owner("made"));
}

constexpr std::string_view upgraded_already = "another process has upgraded the schema";

}  // namespace

std::optional<FormatLevel> read_format_level(Database& database) {
  return read_format_level(std::bind_front(&Database::run, &database));
}

std::optional<FormatLevel> read_format_level(RunStatement run) {
  if (run("SELECT FROM pg_tables WHERE schemaname = 'sluice' AND tablename = 'cluster'", {}).size() == 0)
    return std::nullopt;
  const std::uint64_t level = run("SELECT max(version) FROM sluice.cluster", {}).number(0, 0);
  if (level > newest_format_level) throw StoreTooNew("the database", level);
  return static_cast<FormatLevel>(level);
}

void ensure_schema(Database& database) {
  if (read_format_level(database)) return;
  try {
    // Waits for another process that is creating it, however slow that is.
    database.run(fmt::format("DO $schema$ BEGIN SET LOCAL lock_timeout = 0; {} {} {} END $schema$",
                             tables_and_functions, level_2_changes(), handing_all_to_owner()));
  } catch (const StoreError&) {
    if (!read_format_level(database)) throw;  // Otherwise another process created it first.
  }
}

// The lock keeps a node from joining between the check and the commit. roster.h says how an id gives a node's level.
bool upgrade_schema(Database& database) {
  try {
    database.run(fmt::format(R"(DO $schema$ BEGIN
PERFORM {0};
LOCK sluice.nodes;
IF (SELECT max(version) FROM sluice.cluster) >= {1} THEN RAISE '{2}'; END IF;
IF EXISTS (SELECT FROM sluice.nodes WHERE id % 2 = 1 OR id % 256 / 2 < {1}) THEN
  RAISE 'a node of an older release is in the cluster, so nothing was upgraded';
END IF;
{3} END $schema$)",
                             declaring_level(), newest_format_level, upgraded_already, level_2_changes()));
    return true;
  } catch (const StoreError& error) {
    if (std::string_view(error.what()).ends_with(upgraded_already)) return false;
    throw;
  }
}

// SET ROLE would do it for every statement, but would lose the login role's own tables and its right to end its own
// sessions, which a takeover uses.
std::string handing_to_owner(std::string_view object) {
  return fmt::format(R"(DECLARE
      keeper name := (SELECT pg_get_userbyid(nspowner) FROM pg_namespace WHERE nspname = 'sluice');
    BEGIN
      IF keeper <> current_user AND pg_has_role(keeper, 'USAGE') THEN
        EXECUTE format('ALTER %s OWNER TO %I', {}, keeper);
      END IF;
    EXCEPTION WHEN insufficient_privilege THEN NULL;
    END;)",
                     object);
}

// The setting lasts only for the transaction, so it works through a connection pooler.
std::string declaring_level(std::string_view call) {
  return fmt::format("(SELECT {} FROM set_config('sluice.format_level', '{}', true))", call, newest_format_level);
}

}  // namespace sluice::postgres
