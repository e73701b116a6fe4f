-- What a search of history reads. It is apart from the operations, which are many times as large.
CREATE TABLE operation_words (
  id INTEGER PRIMARY KEY,
  words TEXT NOT NULL
) STRICT;
CREATE VIEW current_words AS
  SELECT id, lower(printf('%s %s %s %s %s %s %s', cluster, kind, status, origin, actions, notices, error ->> 'message'))
  FROM operations;
INSERT INTO operation_words SELECT * FROM current_words;
CREATE TRIGGER words_of_new_operation AFTER INSERT ON operations BEGIN
  INSERT INTO operation_words SELECT * FROM current_words WHERE id = new.id;
END;
CREATE TRIGGER words_of_changed_operation AFTER UPDATE ON operations
WHEN (new.status, new.notices, new.error) != (old.status, old.notices, old.error) BEGIN
  REPLACE INTO operation_words SELECT * FROM current_words WHERE id = new.id;
END;

-- These keep a snapshot from reading all of history. A query has to repeat the condition to use one.
CREATE INDEX failures_on_show ON operations (cluster)
  WHERE kind IN ('create', 'update') AND status = 'failed' AND NOT dismissed AND origin != 'keeper';
CREATE INDEX waits_for_clusters ON operations (id, duration_ms)
  WHERE kind IN ('create', 'claim') AND origin != 'keeper' AND status = 'succeeded';
