//! How far one period of a query reaches into the tables that it reads.
//!
//! `facts` go up the query's tree: where each time comes from, and how the times of a row are
//! related. `demand` then comes down it: which rows of each input one period needs.
//! `keys` answers the same for one key of a keyed table.

pub mod demand;
pub mod facts;
pub mod keys;
