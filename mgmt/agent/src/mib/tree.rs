//! Finds variables. Every object is a column over some rows; a scalar is a column with the one row 0.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pillarbox_snmp::{Mib, Oid, Value, VarBind};
use pillarbox_stats::{Kind, Statistics, Unit};

use super::under;

/// Gives the rows as they are now, in any order. Nothing is read until a manager asks.
pub type RowSource<R> = Rc<dyn Fn() -> Arc<Vec<R>>>;

/// Rows that cost nothing to read.
pub fn live<R, I: IntoIterator<Item = R>>(read: impl Fn() -> I + 'static) -> RowSource<R> {
    Rc::new(move || Arc::new(read().into_iter().collect()))
}

/// Rows that are read at most once a second, so that a walk does not read them for every variable.
pub fn cached<R: 'static, I: IntoIterator<Item = R>>(read: impl Fn() -> I + 'static) -> RowSource<R> {
    const LIFETIME: Duration = Duration::from_secs(1);
    let last = RefCell::new(None::<(Arc<Vec<R>>, Instant)>);
    Rc::new(move || {
        let mut last = last.borrow_mut();
        last.take_if(|(_, read_at)| read_at.elapsed() >= LIFETIME);
        last.get_or_insert_with(|| (Arc::new(read().into_iter().collect()), Instant::now())).0.clone()
    })
}

#[derive(Default)]
pub struct Tree {
    objects: BTreeMap<Oid, Box<dyn Object>>,
}

impl Tree {
    /// Starts a group of scalars, all read from the one row of `source`.
    pub fn scalars<R: 'static>(&mut self, group: Oid, source: RowSource<R>) -> Columns<'_, R> {
        self.table(group, source, |_| vec![0])
    }

    pub fn table<R: 'static>(&mut self, entry: Oid, source: RowSource<R>, index: fn(&R) -> Oid) -> Columns<'_, R> {
        let sorted = RefCell::new(Sorted { rows: Arc::default(), order: Vec::new() });
        Columns { tree: self, entry, table: Rc::new(Table { source, index, sorted }) }
    }

    /// The object that `name` is in, or is the name of.
    fn holder(&self, name: &[u32]) -> Option<(&Oid, &dyn Object)> {
        let (oid, object) = self.objects.range::<[u32], _>((Unbounded, Included(name))).next_back()?;
        name.starts_with(oid).then_some((oid, object.as_ref()))
    }
}

impl Mib for Tree {
    fn get(&self, name: &[u32]) -> Value {
        let found = self.holder(name).map(|(oid, object)| object.get(&name[oid.len()..]));
        found.map_or(Value::NoSuchObject, |value| value.unwrap_or(Value::NoSuchInstance))
    }

    fn next(&self, name: &[u32]) -> Option<VarBind> {
        let in_holder = self.holder(name).and_then(|(oid, object)| object.after(oid, &name[oid.len()..]));
        in_holder.or_else(|| self.next_object(name))
    }

    fn next_object(&self, name: &[u32]) -> Option<VarBind> {
        self.objects.range::<[u32], _>((Excluded(name), Unbounded)).find_map(|(oid, object)| object.after(oid, &[]))
    }
}

pub struct Columns<'a, R> {
    tree: &'a mut Tree,
    entry: Oid,
    table: Rc<Table<R>>,
}

impl<R: 'static> Columns<'_, R> {
    /// Adds an object. Where `read` gives `None`, that row has no such instance.
    pub fn column<V: Into<Option<Value>>>(&mut self, number: u32, read: impl Fn(&R) -> V + 'static) -> &mut Self {
        let column = Column { table: self.table.clone(), read: Box::new(move |row| read(row).into()) };
        let earlier = self.tree.objects.insert(under(&self.entry, &[number]), Box::new(column));
        assert!(earlier.is_none(), "object {number} of {:?} is defined twice", self.entry);
        self
    }

    /// Adds each statistic of `part` that has a column. The MIB's sizes are in KiB.
    pub fn statistics<S: Statistics>(&mut self, part: fn(&R) -> &S) -> &mut Self {
        self.statistics_in(1 << 10, part)
    }

    /// A size is rounded up to units of `bytes`, so that only nothing reads as zero.
    pub fn statistics_in<S: Statistics>(&mut self, bytes: u64, part: fn(&R) -> &S) -> &mut Self {
        for statistic in S::statistics() {
            let Some(number) = statistic.names.snmp else { continue };
            self.column(number, move |row| match (statistic.kind, statistic.unit, statistic.of(part(row))) {
                (Kind::Counter, _, value) => Value::Counter64(value),
                (Kind::Gauge, Unit::Flag, value) => Value::truth(value != 0),
                (Kind::Gauge, Unit::Bytes, value) => Value::gauge(value.div_ceil(bytes)),
                (Kind::Gauge, _, value) => Value::gauge(value),
            });
        }
        self
    }

    pub fn constant(&mut self, number: u32, value: Value) -> &mut Self {
        self.column(number, move |_| value.clone())
    }
}

trait Object {
    fn get(&self, index: &[u32]) -> Option<Value>;

    /// The first instance after `index`, named under the object's own `oid`.
    fn after(&self, oid: &[u32], index: &[u32]) -> Option<VarBind>;
}

type Reader<R> = Box<dyn Fn(&R) -> Option<Value>>;

struct Column<R> {
    table: Rc<Table<R>>,
    read: Reader<R>,
}

impl<R> Object for Column<R> {
    fn get(&self, index: &[u32]) -> Option<Value> {
        let sorted = self.table.current();
        let found = sorted.order.binary_search_by(|(known, _)| known.as_slice().cmp(index)).ok()?;
        (self.read)(&sorted.rows[sorted.order[found].1])
    }

    fn after(&self, oid: &[u32], index: &[u32]) -> Option<VarBind> {
        let sorted = self.table.current();
        let later = &sorted.order[sorted.order.partition_point(|(known, _)| known.as_slice() <= index)..];
        later.iter().find_map(|(index, row)| (self.read)(&sorted.rows[*row]).map(|value| (under(oid, index), value)))
    }
}

struct Table<R> {
    source: RowSource<R>,
    index: fn(&R) -> Oid,
    sorted: RefCell<Sorted<R>>,
}

struct Sorted<R> {
    rows: Arc<Vec<R>>,
    /// Each index, with the place of its row.
    order: Vec<(Oid, usize)>,
}

impl<R> Table<R> {
    fn current(&self) -> std::cell::RefMut<'_, Sorted<R>> {
        let rows = (self.source)();
        let mut sorted = self.sorted.borrow_mut();
        if !Arc::ptr_eq(&rows, &sorted.rows) {
            let mut order: Vec<_> = rows.iter().map(self.index).zip(0..).collect();
            order.sort();
            order.dedup_by(|a, b| a.0 == b.0);
            *sorted = Sorted { rows, order };
        }
        sorted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_sorted_list_of_its_variables() {
        bolero::check!().with_iterations(500).with_type::<(Vec<[u8; 2]>, Vec<u8>)>().for_each(|(rows, name)| {
            let small = |bytes: &[u8]| bytes.iter().take(5).map(|byte| u32::from(byte % 4)).collect::<Oid>();
            let (rows, name): (Vec<Oid>, Oid) = (rows.iter().map(|row| small(row)).collect(), small(name));
            let odd = |row: &Oid| (row[1] % 2 == 1).then_some(Value::Integer(2));

            let mut model = BTreeMap::from([(vec![1, 0], Value::Integer(0))]);
            model.extend(rows.iter().map(|row| (under(&[2, 1], row), Value::Integer(1))));
            model.extend(rows.iter().filter_map(|row| Some((under(&[2, 3], row), odd(row)?))));
            let mut tree = Tree::default();
            tree.scalars(vec![], live(|| [()])).constant(1, Value::Integer(0));
            tree.table(vec![2], live(move || rows.clone()), Oid::clone).constant(1, Value::Integer(1)).column(3, odd);

            let known_object = [&[1][..], &[2, 1], &[2, 3]].iter().any(|object| name.starts_with(object));
            let absent = if known_object { Value::NoSuchInstance } else { Value::NoSuchObject };
            assert_eq!(tree.get(&name), model.get(&name).cloned().unwrap_or(absent));
            assert_eq!(tree.next(&name), model.into_iter().find(|(known, _)| *known > name));
        });
    }
}
