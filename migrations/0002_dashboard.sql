-- No page may take time in proportion to the number of findings. Totals come from the tables that the triggers
-- here keep, and lists from the indexes.

alter table findings
    add source text not null generated always as (
        case when pull_number is null then 'default_branch' else coalesce(pull_end, 'open') || '_pull' end) stored,
    -- It is `fixed` although nobody mended it, so it is no credit to its rule.
    add withdrawn boolean not null default false;

create index findings_by_kind on findings (repository_id, severity, status, source, id);
create index findings_by_rule on findings (repository_id, rule, severity, status, source, id);
create index reviews_by_repository on reviews (repository_id, id);
create index reviews_scans on reviews (repository_id, id) where kind = 'scan';

-- Each term starts with the number of its block of ids. A search asks block after block, newest first, and
-- stops when its page is full, so a common word costs no more than a rare one.
create function search_terms(id bigint, text text, facets text[]) returns tsvector
language plpgsql immutable parallel safe cost 10000 as $$
begin
    return array_to_tsvector(array(
        select id / 8192 || ':' || left(word, 40)
        from unnest(string_to_array(regexp_replace(lower(text collate "C"), '[^a-z0-9\u0080-\U0010ffff]+', ' ', 'g'), ' ')) word
        where word <> ''
        union all
        select id / 8192 || '=' || facet from unnest(facets) facet where facet is not null));
end $$;

-- Every search would read a pending list once for each block.
create index findings_search on findings using gin (search_terms(
    id,
    rule || ' ' || file || ' ' || message || ' ' || (detail ->> 'addresses'),
    array[rule, severity, status, source, 'r' || repository_id::text, 'p' || pull_number::text]
)) with (fastupdate = off);

-- The sum of a kind's rows is its count. Nearly always there is one row: a writer takes over the rows that nobody
-- else holds, and never waits for the others, so these triggers cannot deadlock.
create table finding_counts (
    repository_id bigint not null,
    rule          text not null,
    severity      text not null,
    status        text not null,
    source        text not null,
    findings      integer not null,
    withdrawn     integer not null
);
create index on finding_counts (repository_id, rule);

create function add_finding_counts(changes finding_counts[]) returns void language plpgsql as $$
begin
    with change as (select * from unnest(changes)),
    taken as (
        delete from finding_counts where ctid = any(array(
            select held.ctid from change, lateral (
                select ctid from finding_counts c
                where (c.repository_id, c.rule, c.severity, c.status, c.source)
                    = (change.repository_id, change.rule, change.severity, change.status, change.source)
                for update skip locked) held))
        returning *)
    insert into finding_counts
    select repository_id, rule, severity, status, source, sum(findings), sum(withdrawn)
    from (table change union all table taken) parts
    group by 1, 2, 3, 4, 5 having (sum(findings), sum(withdrawn)) <> (0, 0);
end $$;

-- The same, summed for the overview: a rule has up to 36 kinds in a repository.
create table finding_totals (
    repository_id       bigint not null,
    rule                text not null,
    errors              integer not null,
    warnings            integer not null,
    notes               integer not null,
    caught_before_merge integer not null,
    merged_while_open   integer not null,
    fixed               integer not null,
    ignored             integer not null,
    total               integer not null
);
create index on finding_totals (repository_id, rule);

create function add_finding_totals(changes finding_counts[]) returns void language plpgsql as $$
begin
    with change as (
        select repository_id, rule,
               live * (severity = 'error')::integer,
               live * (severity = 'warning')::integer,
               live * (severity = 'note')::integer,
               mended * (severity <> 'note' and source <> 'default_branch')::integer,
               findings * (severity <> 'note' and source = 'merged_pull' and status = 'open')::integer,
               mended,
               findings * (status = 'ignored')::integer,
               findings
        from unnest(changes), lateral (
            select findings * (status = 'open' and source in ('default_branch', 'open_pull'))::integer as live,
                   (findings - withdrawn) * (status = 'fixed')::integer as mended) derived),
    taken as (
        delete from finding_totals where ctid = any(array(
            select held.ctid from (select distinct repository_id, rule from change) pair, lateral (
                select ctid from finding_totals t where (t.repository_id, t.rule) = (pair.repository_id, pair.rule)
                for update skip locked) held))
        returning *),
    summed as (
        select repository_id, rule, sum(errors) e, sum(warnings) w, sum(notes) n, sum(caught_before_merge) c,
               sum(merged_while_open) m, sum(fixed) f, sum(ignored) i, sum(total) t
        from (table taken union all table change) parts group by 1, 2)
    insert into finding_totals select * from summed where (e, w, n, c, m, f, i, t) <> (0, 0, 0, 0, 0, 0, 0, 0);
end $$;

create function count_findings() returns trigger language plpgsql as $$
declare
    changes finding_counts[];
begin
    if tg_op <> 'DELETE' then
        changes := array(
            select (repository_id, rule, severity, status, source, count(*), sum(withdrawn::integer))::finding_counts
            from after group by repository_id, rule, severity, status, source);
    end if;
    if tg_op <> 'INSERT' then
        changes := changes || array(
            select (repository_id, rule, severity, status, source, -count(*), -sum(withdrawn::integer))::finding_counts
            from before group by repository_id, rule, severity, status, source);
    end if;
    changes := array(
        select (repository_id, rule, severity, status, source, sum(findings), sum(withdrawn))::finding_counts
        from unnest(changes) group by repository_id, rule, severity, status, source
        having (sum(findings), sum(withdrawn)) <> (0, 0));
    if cardinality(changes) > 0 then
        perform add_finding_counts(changes), add_finding_totals(changes);
    end if;
    return null;
end $$;

create trigger count_inserted after insert on findings
    referencing new table as after for each statement execute function count_findings();
create trigger count_updated after update on findings
    referencing old table as before new table as after for each statement execute function count_findings();
create trigger count_deleted after delete on findings
    referencing old table as before for each statement execute function count_findings();

-- The chart. Days are in UTC.
create table finding_days (
    repository_id bigint not null references repositories on delete cascade,
    day           date not null,
    opened        integer not null,
    fixed         integer not null,
    primary key (day, repository_id)
);
create index on finding_days (repository_id);

create function count_events() returns trigger language plpgsql as $$
begin
    insert into finding_days as d
    select repository_id, (at at time zone 'UTC')::date,
           count(*) filter (where kind <> 'fixed'), count(*) filter (where kind = 'fixed')
    from happened join findings on findings.id = finding_id
    where kind in ('opened', 'returned', 'fixed')
    group by 1, 2 order by 1, 2
    on conflict (day, repository_id) do update set opened = d.opened + excluded.opened, fixed = d.fixed + excluded.fixed;

    update findings set withdrawn = (kind = 'withdrawn')
    from happened
    where findings.id = finding_id and kind in ('withdrawn', 'returned') and withdrawn <> (kind = 'withdrawn');
    return null;
end $$;

create trigger count_inserted after insert on finding_events
    referencing new table as happened for each statement execute function count_events();

-- What GitHub last said that a person may see. Nothing here lets a reader of the database act as that person.
create table sessions (
    -- A digest of the cookie, or of the bearer token.
    digest       bytea primary key,
    -- The GitHub token, under a key that only the cookie gives. Null for a bearer.
    sealed_token bytea,
    login        text not null,
    readable     bigint[] not null,
    writable     bigint[] not null,
    checked_at   timestamptz not null default now(),
    -- When a request last took on the next check.
    claimed_at   timestamptz not null default now(),
    expires_at   timestamptz not null
);

-- Digests of the links to /setup, and of the cookies that they were exchanged for.
create table setup_secrets (
    digest     bytea primary key,
    expires_at timestamptz not null
);

-- One row: the App that /setup registered, encrypted with the server's secret key.
create table app_credentials (
    only_row boolean primary key default true check (only_row),
    sealed   bytea not null
);
