-- How far each pull request's review got, so that a page of many repositories can say so without reading their reviews.
alter table pull_requests
    -- These three are of its last review that came to a verdict or to an error.
    add reviewed_sha     text,
    add reviewed_request integer,
    add review_end       text check (review_end in ('done', 'partial', 'failed')),
    -- Null if it was closed before its last commit was reviewed.
    add review_state     text generated always as (case
        when state = 'open' and (review_end is null or reviewed_sha <> head_sha or reviewed_request < requests) then 'waiting'
        when reviewed_sha = head_sha then review_end end) stored;

create function note_review(review reviews) returns void language sql as $$
    update pull_requests
    set reviewed_sha = review.head_sha, reviewed_request = review.request,
        review_end = case
            when review.outcome = 'error' then 'failed'
            when review.skipped @> '[{"kind": "unreadable"}]' or review.coverage @> '{"partial": true}' then 'partial'
            else 'done' end
    where (repository_id, number) = (review.repository_id, review.pull_number);
$$;

create function note_ended_review() returns trigger language plpgsql as $$
begin
    perform note_review(new);
    return null;
end $$;

-- A trigger also sees the reviews of an earlier release that runs beside this one during an upgrade.
create trigger note_ended after update of outcome on reviews for each row
    when (new.pull_number is not null and new.outcome not in ('running', 'superseded'))
    execute function note_ended_review();

select note_review(r) from reviews r
where id in (select max(id) from reviews where pull_number is not null and outcome not in ('running', 'superseded')
             group by repository_id, pull_number);

create index pulls_unreviewed on pull_requests (repository_id) where state = 'open' and review_state <> 'done';
