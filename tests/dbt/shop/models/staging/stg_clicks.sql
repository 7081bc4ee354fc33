{{ config(event_time='clicked_at') }}
select id, lower(page) as page, clicked_at from {{ source('raw', 'clicks') }}
