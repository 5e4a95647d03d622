//! The macro that declares statistics.

/// Declares a struct and its [`Statistics`](crate::Statistics). Each section after the first may be left out.
///
/// ```
/// # use pillarbox_stats::{QueueCounters, statistics};
/// statistics! {
///     pub struct Stream {
///         pub name: String,
///     }
///     // Each is a `u64` field: its meaning, name, `Kind`, `Unit` and `Names`, and perhaps those of its total.
///     fields {
///         /// Size of the messages that are kept.
///         kept_bytes: Gauge Bytes { metric: "stream_kept_bytes", snmp: 3 } total { snmp: 7 }
///     }
///     // Fields with statistics of their own, shown by their `names` or their `total_names`.
///     parts {
///         #[serde(flatten)]
///         counters: QueueCounters as names,
///     }
///     // These have no field.
///     derived {
///         /// Whether it keeps nothing.
///         is_empty: Gauge Flag { metric: "stream_empty" } = |stream| (stream.kept_bytes == 0).into(),
///     }
/// }
/// ```
#[macro_export]
macro_rules! statistics {
    (
        $(#[$attribute:meta])*
        pub struct $set:ident { $($plain:tt)* }
        $(fields {$(
            #[doc = $meaning:literal] $field:ident: $kind:ident $unit:ident $names:tt $(total $total:tt)?
        )*})?
        $(parts {$($(#[$part_attribute:meta])* $part:ident: $part_type:ty as $part_names:ident,)*})?
        $(derived {$(
            #[doc = $derived_meaning:literal]
            $derived:ident: $derived_kind:ident $derived_unit:ident $derived_names:tt $(total $derived_total:tt)?
                = $read:expr,
        )*})?
    ) => {
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default)]
        $(#[$attribute])*
        pub struct $set {
            $($plain)*
            $($(#[doc = $meaning] pub $field: u64,)*)?
            $($($(#[$part_attribute])* pub $part: $part_type,)*)?
        }

        impl $crate::Statistics for $set {
            fn statistics() -> &'static [$crate::Statistic<Self>] {
                static ALL: std::sync::LazyLock<Vec<$crate::Statistic<$set>>> = std::sync::LazyLock::new(|| {
                    std::iter::empty()
                    $(.chain([$(
                        $crate::statistics!(@one $set, $meaning $field $kind $unit $names [$($total)?] |set| set.$field)
                    ),*]))?
                    $($(.chain(<$part_type as $crate::Statistics>::statistics().iter().map(|own| {
                        own.within(|set: &$set| &set.$part, own.$part_names)
                    })))*)?
                    $(.chain([$($crate::statistics!(
                        @one $set, $derived_meaning $derived $derived_kind $derived_unit $derived_names
                        [$($derived_total)?] $read
                    )),*]))?
                    .collect()
                });
                &ALL
            }

            #[inline]
            fn add(&mut self, other: &Self) {
                $($(self.$field += other.$field;)*)?
                $($($crate::Statistics::add(&mut self.$part, &other.$part);)*)?
            }
        }
    };
    (@one $set:ty, $meaning:literal $name:ident $kind:ident $unit:ident $names:tt [$($total:tt)?] $read:expr) => {
        $crate::Statistic::<$set> {
            name: stringify!($name),
            meaning: $meaning.trim_start(),
            kind: $crate::Kind::$kind,
            unit: $crate::Unit::$unit,
            names: $crate::statistics!(@names $names),
            total_names: $crate::statistics!(@names $($total)?),
            read: Box::new($read),
        }
    };
    (@names $({ $($place:ident: $name:expr),* $(,)? })?) => {{
        #[allow(clippy::needless_update, reason = "most statistics lack some name")]
        let names = $crate::Names { $($($place: Some($name),)*)? ..Default::default() };
        names
    }};
}
