"""From tables to patients: columns, ids, events, and the steps that prepare a table."""
