"""Users' file formats: database exports, tables and folders."""
