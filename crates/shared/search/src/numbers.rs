//! Lets the weights be named in the code and fitted as a list.

/// Declares a struct of named numbers that can be fitted as a list.
macro_rules! named_numbers {
    ($(#[$about:meta])* $name:ident { $($(#[$field_about:meta])* $field:ident,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct $name { $($(#[$field_about])* pub $field: f32,)* }

        impl $name {
            pub fn to_list(self) -> Vec<f32> {
                vec![$(self.$field),*]
            }

            pub fn from_list(numbers: &[f32]) -> Self {
                let mut numbers = numbers.iter().copied();
                Self { $($field: numbers.next().unwrap_or_default()),* }
            }

            pub fn weighed_by(&self, weights: &Self) -> f32 {
                0.0 $(+ self.$field * weights.$field)*
            }
        }
    };
}

pub(crate) use named_numbers;
