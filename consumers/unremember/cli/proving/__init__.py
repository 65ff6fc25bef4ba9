"""The demo and the drill: each makes claims about a running deployment, and checks every one."""
