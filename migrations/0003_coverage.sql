-- What a review covered and left out, and why it posted no comment. Null if it did not finish, or an earlier release ran it.
alter table reviews add coverage jsonb;

-- Why a pull request's job, or with no number a scan, was last put off. It holds until a later review or scan ends.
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
