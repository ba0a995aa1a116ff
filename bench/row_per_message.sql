-- One round of a row-per-message queue, for pgbench: send, receive and delete up to :batch messages, a commit each.
-- A body is :body_bytes long, and too short to be compressed or moved out of its row.
INSERT INTO jobs (body) SELECT repeat('x', :body_bytes) FROM generate_series(1, :batch);

WITH taken AS (
  UPDATE jobs SET visible_at = now() + interval '30 seconds', receives = receives + 1
  WHERE id = ANY (ARRAY(SELECT id FROM jobs WHERE visible_at <= now() ORDER BY visible_at LIMIT :batch FOR UPDATE SKIP LOCKED))
  RETURNING id, body)
SELECT coalesce(array_agg(id), '{}') AS ids, coalesce(string_agg(body, ''), '') AS bodies FROM taken \gset

DELETE FROM jobs WHERE id = ANY (:ids::bigint[]);
