-- The role and the database that Unremember needs. Run it once as an administrator:
--   APP_PASSWORD=... psql -f postgres-role.sql
\getenv password APP_PASSWORD
CREATE ROLE unremember LOGIN PASSWORD :'password';
CREATE DATABASE unremember ENCODING 'UTF8' TEMPLATE template0;
REVOKE ALL ON DATABASE unremember FROM PUBLIC;
GRANT CONNECT, CREATE, TEMPORARY ON DATABASE unremember TO unremember;
\connect unremember
CREATE EXTENSION vector;

-- With these a scrub clears the WAL. A managed service may refuse them; receipts then name its deadline instead.
GRANT pg_checkpoint TO unremember;
GRANT EXECUTE ON FUNCTION pg_switch_wal, pg_ls_waldir TO unremember;
