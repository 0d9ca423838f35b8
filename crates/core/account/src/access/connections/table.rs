//! The table of connections.

use std::{cell::RefCell, collections::BTreeSet, rc::Rc};

use toolbooth_protocol::connection::{ConnectionName, Sealed};
use toolbooth_sql::{Cell, Paging, SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Millis,
    account::PageQuery,
    connection::{ConnectionInfo, ConnectionKind, ConnectionPage, DEFAULT_NAME},
    limits::{CONNECTIONS_MAX, SHARED_CONNECTIONS_MAX},
    text::digest,
};

use super::record::{Connection, Owner};
use crate::store::Store;

pub struct Connections {
    store: Rc<Store>,
    /// Each owner and provider that has any, so that other calls read no row.
    present: BTreeSet<(String, String)>,
    /// The one that was last read by its id. A call needs it several times, and the next most often has the same.
    last: RefCell<Option<Rc<Stored>>>,
}

pub struct Stored {
    /// Its row's.
    pub number: i64,
    pub connection: Connection,
    pub sealed: String,
}

impl Connections {
    pub fn read(store: &Rc<Store>) -> Result<Self, SqlError> {
        let rows = store.query("SELECT DISTINCT owner, provider FROM connections", &[])?;
        let present = rows.iter().filter_map(|row| Some((row.text(0)?.to_owned(), row.text(1)?.to_owned()))).collect();
        Ok(Self { store: store.clone(), present, last: RefCell::default() })
    }

    /// Whether the owner's keys have any to use at the provider.
    pub fn has_usable(&self, owner: Owner<'_>, provider: &str) -> bool {
        let has = |owner: Owner<'_>| self.present.contains(&(owner.text().to_owned(), provider.to_owned()));
        !self.present.is_empty() && (has(owner) || has(Owner::ACCOUNT))
    }

    /// Whether the owner is a person who has any of their own.
    pub fn has_personal(&self, owner: Owner<'_>) -> bool {
        let Some(person_id) = owner.0.filter(|_| !self.present.is_empty()) else { return false };
        let first = self.present.range((person_id.to_owned(), String::new())..).next();
        first.is_some_and(|(whose, _)| whose == person_id)
    }

    /// The owner's own and the account's. This alone decides whose connections a key can come to use.
    pub fn usable(&self, owner: Owner<'_>, provider: Option<&str>) -> Result<Vec<Connection>, SqlError> {
        if self.present.is_empty() || provider.is_some_and(|provider| !self.has_usable(owner, provider)) {
            return Ok(Vec::new());
        }
        let select = "SELECT record FROM connections WHERE owner IN (?, '') AND provider = coalesce(?, provider)";
        self.store.records(select, &[owner.into(), provider.into()])
    }

    pub fn owned(&self, owner: Owner<'_>, provider: Option<&str>) -> Result<Vec<Connection>, SqlError> {
        let mut all = self.usable(owner, provider)?;
        all.retain(|connection| connection.owner() == owner);
        Ok(all)
    }

    pub fn named(&self, owner: Owner<'_>, of: &ConnectionName, is_token: bool) -> Result<Option<Connection>, SqlError> {
        let is_it = |info: &ConnectionInfo| info.name == of.name && info.kind.is_token() == is_token;
        Ok(self.owned(owner, Some(&of.provider))?.into_iter().find(|connection| is_it(connection.info())))
    }

    pub fn find(&self, id: &str) -> Result<Option<Rc<Stored>>, SqlError> {
        let mut last = self.last.borrow_mut();
        if last.as_ref().is_none_or(|stored| stored.connection.id() != id) {
            *last = self.stored_where("id", id.into())?.map(Rc::new);
        }
        Ok(last.clone())
    }

    pub fn by_number(&self, number: i64) -> Result<Option<Stored>, SqlError> {
        self.stored_where("seq", number.into())
    }

    fn stored_where(&self, column: &'static str, value: Cell) -> Result<Option<Stored>, SqlError> {
        let select = format!("SELECT record, sealed, seq FROM connections WHERE {column} = ?");
        let Some(row) = self.store.query(&select, &[value])?.pop() else { return Ok(None) };
        let sealed = row.text(1).unwrap_or_default().to_owned();
        Ok(Some(Stored { number: row.int(2).unwrap_or(0), connection: row.json(0)?, sealed }))
    }

    /// With `sees_all` it has other people's too, without what their providers have said of them.
    pub fn list(
        &self,
        viewer: Owner<'_>,
        sees_all: bool,
        query: &PageQuery,
    ) -> Result<ConnectionPage, TransactionError> {
        let paging = Paging::new(query.limit, query.cursor.as_deref())?;
        let select = "SELECT json_extract(record, '$.info'), seq FROM connections
            WHERE (? OR owner IN (?, '')) AND seq < ? ORDER BY seq DESC LIMIT ?";
        let (listed, next_cursor) = paging.records(self.store.sql(), select, &[sees_all.into(), viewer.into()])?;
        let connections = listed.into_iter().map(|info| as_seen_by(viewer, info)).collect();
        Ok(ConnectionPage {
            connections,
            next_cursor,
            providers: Vec::new(),
            lacked_scopes: Default::default(),
            lacked_shared_scopes: Default::default(),
        })
    }

    pub fn check_room(&self, owner: Owner<'_>) -> Result<(), TransactionError> {
        let most = if owner == Owner::ACCOUNT { SHARED_CONNECTIONS_MAX } else { CONNECTIONS_MAX };
        if self.store.number("SELECT count(*) FROM connections WHERE owner = ?", &[owner.into()])? < most {
            return Ok(());
        }
        let message = format!("The limit of {most} connections is reached.");
        Err(ApiError::new(Code::LimitReached, message, Hint::new(HintCode::FixRequest, "Disconnect one first.")).into())
    }

    /// `sealed` is stored if given, and otherwise left as it is.
    pub fn save(&mut self, connection: &Connection, sealed: Option<&str>) -> Result<(), SqlError> {
        let (owner, provider) = (connection.owner(), &connection.info().provider);
        let upsert = "INSERT INTO connections VALUES (NULL, ?1, ?2, ?3, ?4, coalesce(?5, ''))
            ON CONFLICT (id) DO UPDATE SET record = ?4, sealed = coalesce(?5, sealed)";
        let row = [connection.id().into(), owner.into(), provider.into(), Cell::json(connection), sealed.into()];
        self.store.run(upsert, &row)?;
        self.present.insert((owner.text().to_owned(), provider.clone()));
        self.last.take();
        Ok(())
    }

    pub fn remove(&mut self, connection: &Connection) -> Result<(), SqlError> {
        let (owner, provider) = (connection.owner(), &connection.info().provider);
        self.store.run("DELETE FROM connections WHERE id = ?", &[connection.id().into()])?;
        self.last.take();
        if self.owned(owner, Some(provider))?.is_empty() {
            self.present.remove(&(owner.text().to_owned(), provider.clone()));
        }
        Ok(())
    }

    /// For an account that kept its provider keys in a table of their own.
    pub fn take_over_provider_keys(&mut self) -> Result<(), SqlError> {
        for row in self.store.query("SELECT provider, sealed, updated_at FROM credentials", &[])? {
            let [provider, text] = [0, 1].map(|column| row.text(column).unwrap_or_default().to_owned());
            let (nonce, at) = (digest(&provider, 16), Millis(row.int(2).unwrap_or(0)));
            let of = ConnectionName { provider, name: DEFAULT_NAME.to_owned(), shared: true };
            let sealed = Sealed::new(ConnectionKind::Key, text);
            let mut connection = Connection::new(&nonce, Owner::ACCOUNT, &of, at);
            connection.connect(&sealed, Vec::new(), at);
            self.save(&connection, Some(&sealed.text))?;
        }
        self.store.run("DELETE FROM credentials", &[])
    }
}

pub fn as_seen_by(viewer: Owner<'_>, info: ConnectionInfo) -> ConnectionInfo {
    if info.person_id.is_none() || info.person_id.as_deref() == viewer.0 {
        return info;
    }
    ConnectionInfo { identity: None, scopes: Vec::new(), ..info }
}
