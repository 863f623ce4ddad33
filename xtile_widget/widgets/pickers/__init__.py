"""The drop zones that turn a file into a table, gene symbols or one of our own saved documents."""
