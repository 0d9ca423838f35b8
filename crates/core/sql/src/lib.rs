//! The synchronous SQL that a Durable Object and native SQLite both provide.

#[cfg(feature = "native")]
pub mod native;

use serde::de::DeserializeOwned;
use toolbooth_wire::{ApiError, Code, Hint, HintCode, Millis, error::count_within, limits};

/// There is no float: amounts are text, and integers stay below 2^53 because JavaScript carries them.
#[derive(Clone, Debug, PartialEq, derive_more::From)]
pub enum Cell {
    Null,
    #[from(i64, bool)]
    Int(i64),
    #[from(&str, &String)]
    Text(String),
}

#[derive(Clone, Debug, PartialEq, derive_more::Display)]
pub struct SqlError(pub String);

impl SqlError {
    pub fn newer() -> Self {
        Self("the data was stored by a later release".to_owned())
    }
}

pub trait Sql {
    /// Runs one statement.
    fn query(&self, sql: &str, params: &[Cell]) -> Result<Vec<Row>, SqlError>;
    /// Commits if `work` returns true, and otherwise rolls back. Inside another, it is a savepoint.
    fn transaction(&self, work: &mut dyn FnMut() -> bool) -> Result<(), SqlError>;
    fn size_bytes(&self) -> u64;
}

/// Why an operation on an object did not happen.
#[derive(Debug, derive_more::From)]
pub enum TransactionError {
    Refused(ApiError),
    Storage(SqlError),
}

impl TransactionError {
    pub fn reworded(self, reword: impl FnOnce(ApiError) -> ApiError) -> Self {
        if let Self::Refused(refusal) = self { Self::Refused(reword(refusal)) } else { self }
    }

    /// What a caller is told of it. Storage's own words go only to the log.
    pub fn refusal(self, log: impl FnOnce(&SqlError)) -> ApiError {
        let error = match self {
            Self::Refused(refusal) => return refusal,
            Self::Storage(error) => error,
        };
        log(&error);
        if error != SqlError::newer() {
            return ApiError::unavailable("The gateway's storage failed.");
        }
        let hint = Hint::new(HintCode::AskOperator, "The operator must deploy that release, or restore an export.");
        ApiError::new(Code::NotConfigured, "This data was stored by a later release of the gateway.", hint)
    }
}

impl dyn Sql + '_ {
    pub fn run(&self, sql: &str, params: &[Cell]) -> Result<(), SqlError> {
        self.query(sql, params).map(drop)
    }

    /// The first column of each row, as JSON.
    pub fn records<T: DeserializeOwned>(&self, sql: &str, params: &[Cell]) -> Result<Vec<T>, SqlError> {
        self.query(sql, params)?.iter().map(|row| row.json(0)).collect()
    }

    pub fn record<T: DeserializeOwned>(&self, sql: &str, params: &[Cell]) -> Result<Option<T>, SqlError> {
        self.query(sql, params)?.first().map(|row| row.json(0)).transpose()
    }

    /// The first column of the first row.
    pub fn int(&self, sql: &str, params: &[Cell]) -> Result<Option<i64>, SqlError> {
        Ok(self.query(sql, params)?.first().and_then(|row| row.int(0)))
    }

    /// The first column of the first row, or zero.
    pub fn number(&self, sql: &str, params: &[Cell]) -> Result<i64, SqlError> {
        Ok(self.int(sql, params)?.unwrap_or(0))
    }

    /// The first column of the first row, as a time.
    pub fn time(&self, sql: &str, params: &[Cell]) -> Result<Option<Millis>, SqlError> {
        Ok(self.int(sql, params)?.map(Millis))
    }

    /// All of `work` or none of it.
    pub fn atomically<T, E: From<SqlError>>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let mut work = Some(work);
        let mut result = None;
        self.transaction(&mut || {
            result = work.take().map(|work| work());
            matches!(result, Some(Ok(_)))
        })?;
        result.unwrap_or_else(|| Err(SqlError("the transaction did not run".to_owned()).into()))
    }

    pub fn has_tables(&self) -> Result<bool, SqlError> {
        Ok(self.number("SELECT 1 FROM sqlite_master WHERE name = 'migrations' LIMIT 1", &[])? > 0)
    }

    /// Applies the migrations that have not run yet. Tables that have had more are refused, as this code would drop what
    /// it does not know of their records.
    pub fn migrate(&self, migrations: &[&[&str]]) -> Result<(), SqlError> {
        self.run("CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY)", &[])?;
        let applied = self.number("SELECT max(version) FROM migrations", &[])?;
        if applied > migrations.len() as i64 {
            return Err(SqlError::newer());
        }
        for (version, statements) in (1..=i64::MAX).zip(migrations).filter(|(version, _)| *version > applied) {
            statements.iter().try_for_each(|statement| self.run(statement, &[]))?;
            self.run("INSERT INTO migrations VALUES (?)", &[version.into()])?;
        }
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Row(pub Vec<Cell>);

impl Row {
    pub fn text_bytes(&self) -> usize {
        (0..self.0.len()).filter_map(|column| self.text(column)).map(str::len).sum()
    }

    pub fn int(&self, column: usize) -> Option<i64> {
        if let Some(Cell::Int(number)) = self.0.get(column) { Some(*number) } else { None }
    }

    pub fn text(&self, column: usize) -> Option<&str> {
        if let Some(Cell::Text(text)) = self.0.get(column) { Some(text) } else { None }
    }

    pub fn json<T: DeserializeOwned>(&self, column: usize) -> Result<T, SqlError> {
        serde_json::from_str(self.text(column).unwrap_or_default())
            .map_err(|error| SqlError(format!("a stored record cannot be read: {error}")))
    }
}

impl Cell {
    pub fn json(record: &impl serde::Serialize) -> Self {
        Self::Text(toolbooth_wire::json::text(record))
    }
}

impl From<Millis> for Cell {
    fn from(time: Millis) -> Self {
        Self::Int(time.0)
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// One page of a table, newest first. The cursor is a row's number.
pub struct Paging {
    /// Rows numbered below this.
    pub before: i64,
    pub limit: usize,
}

impl Paging {
    pub fn new(limit: Option<u32>, cursor: Option<&str>) -> Result<Self, ApiError> {
        const ROW_NUMBER_MAX: i64 = 1 << 53;
        let limit = count_within("limit", limit, limits::LIST_PAGE_DEFAULT, limits::LIST_PAGE_MAX)? as usize;
        let before = match cursor.filter(|cursor| !cursor.is_empty()) {
            None => Some(ROW_NUMBER_MAX),
            Some(cursor) => cursor.parse().ok().filter(|before| (0..ROW_NUMBER_MAX).contains(before)),
        };
        let before =
            before.ok_or_else(|| ApiError::invalid("cursor", "must be the `next_cursor` of an earlier page"))?;
        Ok(Self { before, limit })
    }

    /// Runs `sql`, whose first two columns are a record and its number, and whose last two parameters are
    /// the number to stay below and the limit. Returns the rows and the next cursor.
    pub fn rows(&self, db: &dyn Sql, sql: &str, params: &[Cell]) -> Result<(Vec<Row>, Option<String>), SqlError> {
        // A row can be large, so only a few are read before the page's size is looked at.
        const ROWS_AT_ONCE: usize = 26;
        let mut page = Vec::new();
        let mut bytes = 0usize;
        let mut before = self.before;
        loop {
            let wanted = self.limit.saturating_sub(page.len()).saturating_add(1).min(ROWS_AT_ONCE);
            let rows = db.query(sql, &[params, &[before.into(), (wanted as i64).into()]].concat())?;
            let is_the_end = rows.len() < wanted;
            for row in rows {
                if page.len() == self.limit || bytes >= limits::LIST_PAGE_BYTES {
                    return Ok((page, Some(before.to_string())));
                }
                before = row.int(1).unwrap_or(0);
                bytes = bytes.saturating_add(row.text_bytes());
                page.push(row);
            }
            if is_the_end {
                return Ok((page, None));
            }
        }
    }

    pub fn records<T: DeserializeOwned>(
        &self,
        db: &dyn Sql,
        sql: &str,
        params: &[Cell],
    ) -> Result<(Vec<T>, Option<String>), SqlError> {
        let (rows, cursor) = self.rows(db, sql, params)?;
        Ok((rows.iter().map(|row| row.json(0)).collect::<Result<_, _>>()?, cursor))
    }
}
