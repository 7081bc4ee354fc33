select id, customer_id, channel, status, {{ dollars('cents') }} as amount, created_at
from {{ source('raw', 'orders') }}
