-- The plan of each pull request's last review that made one. It has a table of its own, so that a list of reviews
-- reads no plan and a push does not add one.
create table plans (
    repository_id bigint not null,
    pull_number   integer not null,
    -- A later review that failed, or that an earlier release ran, has no plan, and must not be shown with this one.
    review_id     bigint not null,
    -- See `Digest` in src/report/plan/digest.rs. Later releases may add fields to it, and must give them defaults.
    digest        jsonb not null,
    primary key (repository_id, pull_number),
    foreign key (repository_id, pull_number) references pull_requests on delete cascade
);
