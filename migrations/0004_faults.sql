-- A fault is counted once. It has a row of `findings` in each pull request that shows it, which holds that pull
-- request's thread, and one on the default branch once it is there. The latter then stands for the fault, and the
-- merged pull request's row becomes a copy that follows it.

-- The totals are built anew at the end.
drop trigger count_inserted on findings;
drop trigger count_updated on findings;
drop trigger count_deleted on findings;
drop index findings_by_kind, findings_by_rule, findings_search;

alter table findings
    -- In a merged pull request: the default branch's row of the same fault.
    add fault_id bigint references findings on delete cascade,
    -- Its status when its pull request was merged, unless it was fixed by then. The default branch's row takes over an `open`.
    add merged_as text check (merged_as in ('open', 'ignored')),
    -- Its pull request was merged into the default branch.
    add merged_into_default boolean not null default false,
    -- See `Standing` in src/store/dashboard/filter.rs.
    add standing text not null generated always as (case
        when pull_number is null and merged_as = 'open' then 'default_branch_merged_open'
        when pull_number is null then 'default_branch'
        when older then 'older'
        when fault_id is not null and merged_as = 'open' then 'landed_merged_open'
        when fault_id is not null then 'landed'
        when merged_as = 'open' and merged_into_default then 'unscanned_merged_open'
        when merged_as = 'open' then 'elsewhere_merged_open'
        when merged_as = 'ignored' and merged_into_default then 'unscanned'
        else coalesce(pull_end, 'open') || '_pull' end) stored;

create index findings_copies on findings (fault_id) where fault_id is not null;
create index findings_by_fingerprint on findings (repository_id, fingerprint);
create index findings_unlinked on findings (repository_id) where merged_as is not null and fault_id is null
    and pull_number is not null and status <> 'fixed';

-- A pull request's row with `lifted` takes back the repository's ignore, for that pull request alone until it is merged.
alter table ignores add lifted boolean not null default false;

-- The merge and the scan that sees it are stored in either order, so both call this.
create function link_merged_findings(repository bigint) returns void language sql as $$
    with linked as (
        update findings copy
        set fault_id = fault.id, status = fault.status, withdrawn = fault.withdrawn, closed_at = fault.closed_at
        from findings fault
        where copy.repository_id = repository and copy.merged_as is not null and copy.fault_id is null
          and copy.pull_number is not null and copy.status <> 'fixed'
          and fault.repository_id = repository and fault.pull_number is null and fault.fingerprint = copy.fingerprint
          and (fault.status <> 'fixed' or fault.closed_at > copy.opened_at)
        returning copy.fault_id, copy.merged_as, copy.opened_at, copy.older)
    update findings fault
    set merged_as = case when raised.is_open then 'open' else fault.merged_as end,
        opened_at = least(fault.opened_at, raised.at)
    from (select fault_id, bool_or(merged_as = 'open') as is_open, min(opened_at) as at
          from linked where not older group by fault_id) raised
    where fault.id = raised.fault_id;
$$;

create function update_copies() returns trigger language plpgsql as $$
begin
    update findings set status = new.status, withdrawn = new.withdrawn, closed_at = new.closed_at where fault_id = new.id;
    return null;
end $$;

create trigger update_copies after update of status, withdrawn on findings for each row
    when (new.pull_number is null and (old.status, old.withdrawn) <> (new.status, new.withdrawn))
    execute function update_copies();

update findings f
set merged_into_default = p.base_ref = r.default_branch,
    merged_as = coalesce((
        select case kind when 'ignored' then 'ignored' else 'open' end from finding_events
        where finding_id = f.id and kind in ('opened', 'returned', 'ignored', 'unignored')
          and id < (select max(id) from finding_events where finding_id = f.id and kind = 'merged')
        order by id desc limit 1), f.status)
from pull_requests p join repositories r on r.id = p.repository_id
where (p.repository_id, p.number) = (f.repository_id, f.pull_number) and f.pull_end = 'merged' and f.status <> 'fixed';

select link_merged_findings(id) from repositories;

-- A new scan settles the merged findings that the default branch has no row for, and stores its coverage.
update repositories set scanned_by = null;

create index findings_by_kind on findings (repository_id, severity, status, withdrawn, standing, id);
create index findings_by_rule on findings (repository_id, rule, severity, status, withdrawn, standing, id);
create index findings_search on findings using gin (search_terms(
    id,
    rule || ' ' || file || ' ' || message || ' ' || (detail ->> 'addresses'),
    array[rule, severity, status, standing, case when withdrawn then 'withdrawn' end,
          'r' || repository_id::text, 'p' || pull_number::text, 'l' || line::text]
)) with (fastupdate = off);

drop function add_finding_counts, add_finding_totals;
drop table finding_counts;
truncate finding_totals, finding_days;

-- The sum of a kind's rows is its count. Nearly always there is one row: a writer takes over the rows that nobody
-- else holds, and never waits for the others.
create table finding_counts (
    repository_id bigint not null,
    rule          text not null,
    severity      text not null,
    status        text not null,
    withdrawn     boolean not null,
    standing      text not null,
    -- Only an earlier release reads it, while it runs beside this one during an upgrade.
    source        text not null,
    findings      integer not null
);
create index on finding_counts (repository_id, rule);

create function add_finding_counts(changes finding_counts[]) returns void language plpgsql as $$
begin
    with change as (select * from unnest(changes)),
    taken as (
        delete from finding_counts where ctid = any(array(
            select held.ctid from change, lateral (
                select ctid from finding_counts c
                where (c.repository_id, c.rule, c.severity, c.status, c.withdrawn, c.standing)
                    = (change.repository_id, change.rule, change.severity, change.status, change.withdrawn, change.standing)
                for update skip locked) held))
        returning *)
    insert into finding_counts
    select repository_id, rule, severity, status, withdrawn, standing, source, sum(findings)
    from (table change union all table taken) parts
    group by 1, 2, 3, 4, 5, 6, 7 having sum(findings) <> 0;
end $$;

-- Each total must count what its filter in src/web/query.rs lists.
create function add_finding_totals(changes finding_counts[]) returns void language plpgsql as $$
begin
    with change as (
        select repository_id, rule,
               live * (severity = 'error')::integer,
               live * (severity = 'warning')::integer,
               live * (severity = 'note')::integer,
               mended * (severity <> 'note' and standing in ('open_pull', 'closed_pull', 'merged_pull'))::integer,
               findings * (severity <> 'note' and standing like '%merged_open')::integer,
               mended,
               findings * (status = 'ignored')::integer,
               findings
        from unnest(changes), lateral (
            select findings * (status = 'open' and standing in (
                       'default_branch', 'default_branch_merged_open', 'unscanned', 'unscanned_merged_open', 'open_pull'
                   ))::integer as live,
                   findings * (status = 'fixed' and not withdrawn)::integer as mended) derived
        where standing not in ('landed', 'landed_merged_open', 'older')),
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

-- What a row adds to the chart: the day on which its fault was found, and the day on which it was mended.
create function chart_marks(standing text, status text, withdrawn boolean, opened_at timestamptz, closed_at timestamptz)
returns table (day date, opened integer, fixed integer) language sql stable as $$
    select (at at time zone 'UTC')::date, opened, fixed
    from (values (opened_at, 1, 0), (case when status = 'fixed' and not withdrawn then closed_at end, 0, 1))
         mark (at, opened, fixed)
    where standing not in ('landed', 'landed_merged_open', 'older') and at > now() - interval '31 days';
$$;

create function add_finding_days(changes finding_days[]) returns void language plpgsql as $$
begin
    -- The join leaves out a repository that is being deleted.
    insert into finding_days as d
    select repository_id, day, sum(opened), sum(fixed) from unnest(changes) join repositories r on r.id = repository_id
    group by 1, 2 having (sum(opened), sum(fixed)) <> (0, 0) order by 1, 2
    on conflict (day, repository_id) do update set opened = d.opened + excluded.opened, fixed = d.fixed + excluded.fixed;
end $$;

create or replace function count_findings() returns trigger language plpgsql as $$
declare
    changes finding_counts[];
    days finding_days[];
begin
    if tg_op <> 'DELETE' then
        changes := array(
            select (repository_id, rule, severity, status, withdrawn, standing, source, count(*))::finding_counts
            from after group by repository_id, rule, severity, status, withdrawn, standing, source);
        days := array(
            select (repository_id, day, sum(opened), sum(fixed))::finding_days
            from after, chart_marks(standing, status, withdrawn, opened_at, closed_at) group by repository_id, day);
    end if;
    if tg_op <> 'INSERT' then
        changes := changes || array(
            select (repository_id, rule, severity, status, withdrawn, standing, source, -count(*))::finding_counts
            from before group by repository_id, rule, severity, status, withdrawn, standing, source);
        days := days || array(
            select (repository_id, day, -sum(opened), -sum(fixed))::finding_days
            from before, chart_marks(standing, status, withdrawn, opened_at, closed_at) group by repository_id, day);
    end if;
    changes := array(
        select (repository_id, rule, severity, status, withdrawn, standing, source, sum(findings))::finding_counts
        from unnest(changes) group by repository_id, rule, severity, status, withdrawn, standing, source
        having sum(findings) <> 0);
    if cardinality(changes) > 0 then
        perform add_finding_counts(changes), add_finding_totals(changes);
    end if;
    if cardinality(days) > 0 then
        perform add_finding_days(days);
    end if;
    return null;
end $$;

create or replace function count_events() returns trigger language plpgsql as $$
begin
    update findings set withdrawn = (kind = 'withdrawn')
    from happened
    where findings.id = finding_id and kind in ('withdrawn', 'returned') and withdrawn <> (kind = 'withdrawn');
    return null;
end $$;
alter function count_events rename to mark_withdrawn;
alter trigger count_inserted on finding_events rename to mark_withdrawn;

select add_finding_counts(changes), add_finding_totals(changes) from (
    select array(
        select (repository_id, rule, severity, status, withdrawn, standing, source, count(*))::finding_counts
        from findings group by repository_id, rule, severity, status, withdrawn, standing, source) as changes) every_kind;
select add_finding_days(array(
    select (repository_id, day, sum(opened), sum(fixed))::finding_days
    from findings, chart_marks(standing, status, withdrawn, opened_at, closed_at) group by repository_id, day));

create trigger count_inserted after insert on findings
    referencing new table as after for each statement execute function count_findings();
create trigger count_updated after update on findings
    referencing old table as before new table as after for each statement execute function count_findings();
create trigger count_deleted after delete on findings
    referencing old table as before for each statement execute function count_findings();
