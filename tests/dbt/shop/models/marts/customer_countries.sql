select c.name, countries.name as country, (select count(*) from {{ ref('customer_versions') }}) as versions
from {{ ref('customers') }} as c join {{ ref('countries') }} on countries.code = c.country
