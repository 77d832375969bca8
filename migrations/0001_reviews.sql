-- Installations, repositories and comments have GitHub's ids, so renames and transfers keep their history.
-- Deleting an installation or a repository deletes everything under it.

create table installations (
    id              bigint primary key,
    account         text not null,
    suspended_at    timestamptz,
    -- The optional permission. Null until GitHub has been asked.
    writes_contents boolean,
    -- GitHub's rate limit: no replica calls for this installation until then.
    resume_at       timestamptz,
    created_at      timestamptz not null default now()
);

create table repositories (
    id              bigint primary key,
    installation_id bigint not null references installations on delete cascade,
    full_name       text not null,
    private         boolean not null,
    default_branch  text not null,
    -- Of the default branch. `waiting` lasts until the first scan ends.
    scan_state      text not null default 'waiting' check (scan_state in ('waiting', 'done', 'failed')),
    scanned_sha     text,
    scanned_at      timestamptz,
    -- The release that scanned it. A newer one scans again.
    scanned_by      text,
    seen_at         timestamptz not null default now(),
    created_at      timestamptz not null default now()
);
create index on repositories (installation_id);

create table pull_requests (
    repository_id bigint not null references repositories on delete cascade,
    number        integer not null,
    title         text not null default '',
    author        text not null default '',
    state         text not null default 'open' check (state in ('open', 'closed', 'merged')),
    draft         boolean not null default false,
    base_ref      text not null default '',
    head_sha      text,
    paused        boolean not null default false,
    -- Counts the requests to review again although nothing was pushed.
    requests      integer not null default 0,
    -- The last of them that asked for older findings too.
    all_request   integer not null default 0,
    created_at    timestamptz not null default now(),
    updated_at    timestamptz not null default now(),
    closed_at     timestamptz,
    primary key (repository_id, number)
);
create index on pull_requests (repository_id, head_sha);

-- One run of the analyser. Those of pull requests and of the merge queue each have a check run.
create table reviews (
    id            bigint generated always as identity primary key,
    repository_id bigint not null references repositories on delete cascade,
    kind          text not null check (kind in ('pull_request', 'merge_group', 'scan')),
    pull_number   integer,
    head_sha      text not null,
    base_ref      text not null default '',
    -- The merge base.
    base_sha      text,
    -- The value of `pull_requests.requests` that it answers.
    request       integer not null default 0,
    outcome       text not null default 'running'
                  check (outcome in ('running', 'success', 'neutral', 'failure', 'superseded', 'error')),
    -- Why the outcome is `error`.
    problem       text,
    -- Analyses that began and never ended, as when one kills the server.
    interruptions integer not null default 0,
    check_run_id  bigint,
    -- Of the check run's output, once sending it has begun.
    output_digest text,
    modules       integer not null default 0,
    errors        integer not null default 0,
    warnings      integer not null default 0,
    notes         integer not null default 0,
    -- [{ "file", "line", "reason", "kind" }]
    skipped       jsonb not null default '[]',
    checkout_ms   integer,
    analysis_ms   integer,
    publish_ms    integer,
    started_at    timestamptz not null default now(),
    finished_at   timestamptz,
    foreign key (repository_id, pull_number) references pull_requests on delete cascade
);
create index on reviews (repository_id, pull_number, id);

create table findings (
    id               bigint generated always as identity primary key,
    repository_id    bigint not null references repositories on delete cascade,
    -- Null on the default branch.
    pull_number      integer,
    fingerprint      text not null,
    rule             text not null,
    severity         text not null check (severity in ('note', 'warning', 'error')),
    status           text not null check (status in ('open', 'fixed', 'ignored')),
    -- How its pull request ended. `open` with `merged` is a fault that was merged while open.
    pull_end         text check (pull_end in ('merged', 'closed')),
    -- The base had it already, and `review all` brought it up.
    older            boolean not null default false,
    file             text not null,
    line             integer not null,
    message          text not null,
    -- The whole finding. Later releases may add fields to it, and must give them defaults.
    detail           jsonb not null,
    -- The commit at which `file`, `line` and `detail` hold.
    commit_sha       text not null,
    -- The first comment of its thread.
    comment_id       bigint,
    -- The hidden marker of the review that tells of it, set before that review is sent.
    announcement     text,
    -- Null once that review is known to be on GitHub. Until this time it may still be on its way.
    announcing_until timestamptz,
    opened_at        timestamptz not null default now(),
    -- When it became `fixed` or `ignored`; null while it is `open`.
    closed_at        timestamptz,
    foreign key (repository_id, pull_number) references pull_requests on delete cascade
);
create unique index findings_identity on findings (repository_id, coalesce(pull_number, 0), fingerprint);
create index on findings (repository_id, pull_number);

-- `withdrawn` closes a finding whose code was not mended: its rule is off, or the base now has it too.
create table finding_events (
    id         bigint generated always as identity primary key,
    finding_id bigint not null references findings on delete cascade,
    kind       text not null
               check (kind in ('opened', 'fixed', 'withdrawn', 'returned', 'ignored', 'unignored', 'merged', 'closed', 'reopened')),
    -- A GitHub login, where a person did it. An `ignored` with none comes from a comment in the code.
    actor      text,
    reason     text,
    commit_sha text,
    at         timestamptz not null default now()
);
create index on finding_events (finding_id);

-- What people have ignored. A merge copies its pull request's rows to the whole repository.
create table ignores (
    repository_id bigint not null references repositories on delete cascade,
    -- Null for the whole repository.
    pull_number   integer,
    fingerprint   text not null,
    actor         text not null,
    reason        text not null,
    created_at    timestamptz not null default now(),
    foreign key (repository_id, pull_number) references pull_requests on delete cascade
);
create unique index on ignores (repository_id, coalesce(pull_number, 0), fingerprint);

-- Slash commands, carried out in the order of their comments.
create table commands (
    id            bigint generated always as identity primary key,
    repository_id bigint not null,
    pull_number   integer not null,
    comment_id    bigint not null,
    -- Among the commands of that comment.
    position      integer not null,
    -- The first comment of the review thread; null in the conversation.
    thread_id     bigint,
    actor         text not null,
    -- As it was typed.
    line          text not null,
    -- What it switched on or off, so that an earlier command that arrives late does not undo it.
    subject       text,
    attempts      integer not null default 0,
    -- Set once the command has had its effect. Empty if there is nothing to say.
    reply         text,
    -- Set before the reply is sent. Until this time it may still be on its way.
    sending_until timestamptz,
    done          boolean not null default false,
    created_at    timestamptz not null default now(),
    foreign key (repository_id, pull_number) references pull_requests on delete cascade
);
create unique index on commands (repository_id, pull_number, comment_id, position, coalesce(thread_id, 0));

-- Webhook deliveries that were accepted, so that a repeat is skipped.
create table deliveries (
    guid        text primary key,
    received_at timestamptz not null default now()
);

-- One row: GitHub's list of deliveries has been searched for missed ones up to this time.
create table catch_up (
    only_row boolean primary key default true check (only_row),
    until    timestamptz not null
);
