"""Looks for a word in every table that the catalogue lists, whatever the gates would say."""

from psycopg import sql

from unremember.store.database import SCHEMA, Database

_TABLES = """
    SELECT c.relname, EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attname = 'tenant')
    FROM pg_class c WHERE c.relnamespace = %s::regnamespace AND c.relkind IN ('r', 'p') AND NOT c.relispartition
    ORDER BY 1"""


def tables_holding(db: Database, tenant: str, word: str) -> list[str]:
    found = []
    for table, has_tenant in db.execute(_TABLES, [SCHEMA]).fetchall():
        query = sql.SQL("SELECT FROM {} t WHERE {} strpos(t::text, %(word)s) > 0 LIMIT 1").format(
            sql.Identifier(table), sql.SQL("t.tenant = %(tenant)s AND" if has_tenant else "")
        )
        if db.execute(query, {"tenant": tenant, "word": word}).rowcount:
            found.append(table)
    return found
