//! Enums for the fields that take one of a few names.

/// Declares an enum whose variants each have a name in a spec, with `ALL`, `NAMES`, `as_str`, `from_name` and `Display`.
macro_rules! choice {
    (
        $(#[$attribute:meta])*
        pub enum $type:ident { $($(#[$variant_attribute:meta])* $variant:ident = $name:literal,)+ }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $type {
            $($(#[$variant_attribute])* $variant,)+
        }

        #[allow(dead_code, reason = "A private choice may not need all of these.")]
        impl $type {
            /// Every choice, in the order in which messages list them.
            pub const ALL: &[Self] = &[$(Self::$variant),+];
            /// The name of every choice, in the same order.
            pub const NAMES: &[&str] = &[$($name),+];

            /// Returns the name that this choice has in a spec.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }

            /// Returns the choice with exactly this name.
            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|choice| choice.as_str() == name)
            }

            /// Returns the choice with this name, in upper or lower case.
            pub fn from_name_ignoring_case(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|choice| choice.as_str().eq_ignore_ascii_case(name))
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str(self.as_str())
            }
        }
    };
}

pub(crate) use choice;
