-- What a review covered and left out, and why it posted no comment. Null if it did not finish, or an earlier release ran it.
alter table reviews add coverage jsonb;

-- Why a pull request's job, or with no number a scan, was last put off. It holds while that job is in the queue.
create table delays (
    repository_id bigint not null references repositories on delete cascade,
    pull_number   integer,
    reason        text not null,
    -- When it is tried again.
    until         timestamptz not null,
    noted_at      timestamptz not null default now(),
    foreign key (repository_id, pull_number) references pull_requests on delete cascade
);
create unique index on delays (repository_id, coalesce(pull_number, 0));

alter table repositories
    -- Why the last scan failed. A scan can fail before it knows a commit, and then has no row in `reviews`.
    add scan_problem text,
    -- The last scan could not read some file or reach some module's host.
    add scan_partial boolean not null default false;

update repositories set (scan_problem, scan_partial) = (last.problem, last.skipped @> '[{"kind": "unreadable"}]')
from (select distinct on (repository_id) repository_id, problem, skipped from reviews
      where kind = 'scan' and outcome not in ('running', 'superseded') order by repository_id, id desc) last
where last.repository_id = id;

-- A repository that a session names and `repositories` lacks is then always one whose first scan is yet to come.
create function forget_repositories() returns trigger language plpgsql as $$
begin
    update sessions set readable = array(select unnest(readable) except select id from removed)
    where readable && array(select id from removed);
    return null;
end $$;

create trigger forget_deleted after delete on repositories
    referencing old table as removed for each statement execute function forget_repositories();
