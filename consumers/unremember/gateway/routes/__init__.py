"""Routes beside the typed operations. Each module here adds its own with `mount(app, links)`."""
