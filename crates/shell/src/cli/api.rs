//! Requests in the user's paths: each is checked, and put below the chroot.

use zoolet_protocol::{
    Acl, CreateMode, ErrorCode, OpResult, Operations, Request, Response, Stat, Str, path,
};

use super::failure::{Failure, Outcome, unless};
use super::format::path_error;
use super::session::Session;

/// Sends a request, and takes the fields of the one kind of response that it can have.
macro_rules! ask {
    ($session:expr, $path:expr, $request:expr, $response:pat => $fields:expr) => {
        $session.ask($path, &$request, |response| match response {
            $response => Some($fields),
            _ => None,
        })
    };
}
pub(super) use ask;

pub struct NewNode<'a> {
    pub data: Option<&'a [u8]>,
    pub acl: Vec<Acl<'a>>,
    pub mode: CreateMode,
    pub ttl_ms: i64,
}

impl<'a> NewNode<'a> {
    pub fn open(data: Option<&'a [u8]>) -> Self {
        Self { data, acl: vec![Acl::OPEN], mode: CreateMode::PERSISTENT, ttl_ms: 0 }
    }
}

pub fn check_path(path: &str) -> Outcome {
    path_error(path).map_or(Ok(()), |message| Err(Failure::Invalid(message)))
}

pub fn strings(list: Option<Vec<Str<'_>>>) -> Vec<String> {
    list.into_iter().flatten().flatten().map(String::from).collect()
}

impl Session {
    /// A failure names `path`.
    pub fn ask<T>(
        &self,
        path: Option<&str>,
        request: &Request<'_>,
        take: impl FnOnce(Response<'_>) -> Option<T>,
    ) -> Outcome<T> {
        let failure = |code| Failure::Server(code, path.map(str::to_owned));
        let reply = self.call(request).map_err(failure)?;
        let fields = reply.response(request.op()).ok().and_then(take);
        fields.ok_or_else(|| failure(ErrorCode::MARSHALLING_ERROR))
    }

    pub fn on_server(&self, path: &str) -> Outcome<Str<'static>> {
        check_path(path)?;
        Ok(Some(self.servers().server_path(path).into()))
    }

    pub fn stat(&self, path: &str, watch: bool) -> Outcome<Stat> {
        let request = Request::Exists { path: self.on_server(path)?, watch };
        ask!(self, Some(path), request, Response::Stat { stat } => stat)
    }

    pub fn exists(&self, path: &str) -> Outcome<bool> {
        Ok(unless(ErrorCode::NO_NODE, self.stat(path, false))?.is_some())
    }

    pub fn data(&self, path: &str, watch: bool) -> Outcome<(Option<Vec<u8>>, Stat)> {
        let request = Request::GetData { path: self.on_server(path)?, watch };
        ask!(self, Some(path), request, Response::Data { data, stat } => (data.map(Vec::from), stat))
    }

    /// The names are sorted.
    pub fn children(&self, path: &str, watch: bool) -> Outcome<(Vec<String>, Stat)> {
        let request = Request::GetChildren2 { path: self.on_server(path)?, watch };
        let (mut names, stat) = ask!(self, Some(path), request, Response::Children2 { names, stat } => (strings(names), stat))?;
        names.sort_unstable();
        Ok((names, stat))
    }

    /// Visits `top`, then its children, and then what is below each child in turn. A node that is
    /// deleted meanwhile is passed over.
    pub fn walk(&self, top: &str, watch: bool, mut visit: impl FnMut(&str)) -> Outcome {
        self.data(top, watch)?;
        visit(top);
        let mut pending = vec![top.to_owned()];
        while let Some(parent) = pending.pop() {
            let (names, _) =
                unless(ErrorCode::NO_NODE, self.children(&parent, watch))?.unwrap_or_default();
            let children: Vec<_> = names.iter().map(|name| path::join(&parent, name)).collect();
            children.iter().for_each(|child| visit(child));
            pending.extend(children.into_iter().rev());
        }
        Ok(())
    }

    /// Returns the new node's path.
    pub fn create(&self, wanted: &str, node: NewNode<'_>) -> Outcome<String> {
        let NewNode { data, acl, mode, ttl_ms } = node;
        // A sequential node's name may be its number alone.
        check_path(&format!("{wanted}{}", if mode.is_sequential() { "1" } else { "" }))?;
        let path = Some(match wanted {
            "/" if mode.is_sequential() => format!("{}/", self.servers().chroot).into(),
            _ => self.servers().server_path(wanted).into(),
        });
        let (data, acl) = (data.map(Into::into), Some(non_empty(acl)?));
        let request = match mode {
            CreateMode::CONTAINER => Request::CreateContainer { path, data, acl, mode },
            _ if mode.is_ttl() => Request::CreateTtl { path, data, acl, mode, ttl_ms },
            _ => Request::Create { path, data, acl, mode },
        };
        ask!(self, Some(wanted), request, Response::Path { path } | Response::Created { path, .. } => {
            self.servers().client_path(&path?).to_owned()
        })
    }

    pub fn set_data(&self, path: &str, data: &[u8], version: i32) -> Outcome<Stat> {
        let request =
            Request::SetData { path: self.on_server(path)?, data: Some(data.into()), version };
        ask!(self, Some(path), request, Response::Stat { stat } => stat)
    }

    pub fn set_acl(&self, path: &str, acl: &[Acl<'_>], version: i32) -> Outcome<Stat> {
        let on_server = self.on_server(path)?;
        let request =
            Request::SetAcl { path: on_server, acl: Some(non_empty(acl.to_vec())?), version };
        ask!(self, Some(path), request, Response::Stat { stat } => stat)
    }

    pub fn delete(&self, path: &str, version: i32) -> Outcome {
        let request = Request::Delete { path: self.on_server(path)?, version };
        ask!(self, Some(path), request, Response::Empty => ())
    }

    /// Deletes all of `paths` or none, and tells which.
    pub fn delete_together(&self, paths: &[String]) -> Outcome<bool> {
        let deletes = paths
            .iter()
            .map(|path| Ok(Request::Delete { path: self.on_server(path)?, version: -1 }));
        let request = Request::Multi { operations: Operations(deletes.collect::<Outcome<_>>()?) };
        ask!(self, None, request, Response::Multi { results } => {
            results.0.iter().all(|result| matches!(result, OpResult::Done(..)))
        })
    }
}

fn non_empty(acl: Vec<Acl<'_>>) -> Outcome<Vec<Acl<'_>>> {
    if acl.is_empty() { Err(Failure::Server(ErrorCode::INVALID_ACL, None)) } else { Ok(acl) }
}
