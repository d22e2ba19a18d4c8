//! All that one hook's guest gets, on every call.

use crate::policy::Limits;
use crate::user::User;

pub(crate) struct Profile {
    pub hook: String,
    /// From `argv[0]` on.
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub config: Option<String>,
    pub limits: Limits,
    pub may_ask: bool,
    pub user: Option<User>,
}
