//! What travels with a value.

use std::ops::{BitOr, BitOrAssign};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Marks(u8);

impl Marks {
    pub const NONE: Self = Self(0);
    /// It is never shown. This survives `nonsensitive()`.
    pub const SECRET: Self = Self(0b001);
    /// Terraform surely holds it sensitive. It implies `SECRET`.
    pub const SENSITIVE: Self = Self(0b011);
    /// Its type may really be another, as after a conditional whose other branch is unsure: `1`
    /// may be `"1"`, and a tuple a list. No answer or failure may hang on its type.
    pub const LOOSE: Self = Self(0b100);

    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// Without `SENSITIVE`, a value is still `SECRET`.
    pub fn without(self, other: Self) -> Self {
        if other == Self::SENSITIVE {
            return Self(self.0 & !(Self::SENSITIVE.0 ^ Self::SECRET.0));
        }
        Self(self.0 & !other.0)
    }

    /// What passes to a result whose type does not depend on the marked value.
    pub fn secrecy(self) -> Self {
        self.without(Self::LOOSE)
    }

    /// What passes to a result that comes from the marked value, where Terraform may drop its mark.
    pub fn hiding(self) -> Self {
        Self(self.0 & Self::SECRET.0)
    }
}

impl BitOr for Marks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Marks {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
