-- Replaces the one finding that is there with :findings variations of it, spread over 300 days.
-- Repositories differ in size, and the oldest findings differ from the rest, as after a first scan.

create temporary table model as select detail from findings limit 1;
create temporary table numbered as select id, row_number() over (order by full_name) - 1 as n from repositories;
delete from findings;
select setseed(0.5);

create temporary table drawn as
select n, numbered.id as repository_id, rules[1 + floor(cardinality(rules) * rule ^ 1.5)] as rule,
       case when severity < 0.3 then 'error' when severity < 0.9 then 'warning' else 'note' end as severity,
       case when status < 0.3 then 'open' when status < 0.85 then 'fixed' else 'ignored' end as status,
       case when place > 0.25 then n / 3000 + 1 end as pull_number,
       now() - interval '300 days' * (1 - n::float / :findings) as at
from (select n, random() as repository, random() as rule, random() as severity, random() as status, random() as place
      from generate_series(1, :findings) n) dice
join (select id, n as position from numbered) numbered
  on position = case when n <= :findings / 50 then 0 else 1 + floor(299 * repository ^ 2) end,
(select :rules as rules) known;

insert into pull_requests (repository_id, number, title, author, base_ref, head_sha, reviewed_sha, review_end, state)
select repository_id, pull_number, 'Change ' || pull_number, 'author', 'main', md5(''), md5(''),
       case when max(n) % 50 = 0 then 'failed' else 'done' end,
       case when max(n) > :findings * 0.9 then 'open' when max(n) < :findings * 0.2 then 'closed' else 'merged' end
from drawn where pull_number is not null group by 1, 2;

insert into reviews (repository_id, kind, pull_number, head_sha, outcome, modules, warnings, checkout_ms, analysis_ms,
                     publish_ms, started_at, finished_at)
select repository_id, case when pull_number is null then 'scan' else 'pull_request' end, pull_number, md5(n::text),
       'neutral', 12, 3, 400, 60, 700, at, at + interval '1 second'
from drawn where n % 4 = 0 order by n;

-- Building it afterwards is quicker.
create temporary table search_index as select pg_get_indexdef('findings_search'::regclass) as definition;
drop index findings_search;

insert into findings (repository_id, pull_number, pull_end, fingerprint, rule, severity, status, file, line, message,
                      detail, commit_sha, opened_at, closed_at, merged_as, merged_into_default)
select repository_id, pull_number, nullif(state, 'open'), md5(n::text), rule, severity, status, file, 1, message,
       jsonb_set(detail, '{place,file}', to_jsonb(file))
           || jsonb_build_object('rule', rule, 'severity', severity, 'message', message),
       md5(n::text), at, case when status <> 'open' then at end,
       case when state = 'merged' then nullif(status, 'fixed') when pull_number is null and n % 3 = 0 then 'open' end,
       state is not distinct from 'merged' and n % 10 = 0
from drawn left join (select repository_id, number as pull_number, state from pull_requests) p using (repository_id, pull_number),
     model, lateral (select 'stacks/service' || n % 997 || '/main.tf' as file,
                            replace(detail ->> 'message', 'readers', 'team' || n || 'x') as message) varied
order by n;

insert into finding_events (finding_id, kind, at)
select id, 'opened', opened_at from findings
union all
select id, case when status = 'fixed' and id % 50 = 0 then 'withdrawn' else status end, closed_at
from findings where status <> 'open';

set maintenance_work_mem = '512MB';
do $$ begin execute (select definition from search_index); end $$;
