"""The dashboard: server-rendered pages over the gateway's operations, which hold all rights and all auditing."""
