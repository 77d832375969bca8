-- What the default branch's settings say about blocking, for when they cannot be read from GitHub.
alter table repositories add column strictness jsonb not null default '{}';

-- A check run belongs to a commit, so open pull requests with the same head share their verdict.
alter table pull_requests
    -- The last commit that it has a verdict on, and whether that verdict, on its own, fails the check.
    add column judged_sha text,
    add column blocks     boolean not null default false,
    -- The pull request with the same head that keeps its check from passing.
    add column held_by    integer;

update pull_requests p
set (judged_sha, blocks) = (
    select max(head_sha), coalesce(bool_or(outcome = 'failure'), false)
    from (select head_sha, outcome from reviews r
          where (r.repository_id, r.pull_number) = (p.repository_id, p.number)
            and outcome not in ('running', 'superseded')
          order by id desc limit 1) latest)
where state = 'open';
