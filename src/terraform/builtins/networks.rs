//! The functions on address ranges.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

use super::call::{Call, Fallible, list_of_texts, unsure_text};
use crate::terraform::values::{Outcome, Ty, Val};

struct Range {
    first: u128,
    prefix: u32,
    /// 32 or 128.
    bits: u32,
}

/// The number with so many of its lowest bits set.
fn ones(bits: u32) -> u128 {
    u128::MAX.checked_shr(128 - bits).unwrap_or(0)
}

impl Range {
    /// None for a spelling that only Terraform may accept, such as one with leading zeros.
    fn of(call: &Call) -> Fallible<Option<Self>> {
        let text = call.text(0);
        let has_leading_zero =
            (text.split(['.', '/'])).any(|part| part.len() > 1 && part.starts_with('0'));
        let range = match text.parse::<IpNet>() {
            _ if has_leading_zero => return Ok(None),
            Ok(range) => range,
            Err(_) if text.contains(':') && text.contains('/') => return Ok(None),
            Err(_) => return Err(call.bad(0, "is not an address range such as 10.0.0.0/16")),
        };
        let first = match range.network() {
            IpAddr::V4(address) => address.to_bits().into(),
            // Go writes some of these as IPv4.
            IpAddr::V6(address) if address.segments()[0] == 0 => return Ok(None),
            IpAddr::V6(address) => address.to_bits(),
        };
        Ok(Some(Self {
            first,
            prefix: range.prefix_len().into(),
            bits: range.max_prefix_len().into(),
        }))
    }

    fn address(&self, offset: u128) -> IpAddr {
        match self.bits {
            32 => Ipv4Addr::from_bits((self.first + offset) as u32).into(),
            _ => Ipv6Addr::from_bits(self.first + offset).into(),
        }
    }

    /// The length of the prefix with as many more bits as an argument says.
    fn extended(&self, call: &Call, position: usize) -> Fallible<u32> {
        match i64::from(self.prefix) + call.whole(position)? {
            prefix if prefix <= self.bits.into() => Ok(prefix.max(0) as u32),
            _ => Err(call.bad(position, "is more bits than the range has left")),
        }
    }
}

pub fn mask(call: &Call) -> Outcome {
    match Range::of(call)? {
        None => Ok(unsure_text()),
        Some(Range {
            bits: 32, prefix, ..
        }) => {
            let mask = Ipv4Addr::from_bits(!ones(32 - prefix) as u32);
            Ok(Val::string(&mask.to_string()))
        }
        Some(_) => Err(call.bad(0, "is not an IPv4 range")),
    }
}

pub fn host(call: &Call) -> Outcome {
    let Some(range) = Range::of(call)? else {
        return Ok(unsure_text());
    };
    let (number, last) = (call.whole(1)?, ones(range.bits - range.prefix));
    let offset = match u128::try_from(number) {
        Ok(offset) => Some(offset).filter(|offset| *offset <= last),
        Err(_) => last.checked_sub(u128::from(number.unsigned_abs()) - 1),
    };
    let offset = offset.ok_or_else(|| call.bad(1, "is a host outside the range"))?;
    Ok(Val::string(&range.address(offset).to_string()))
}

pub fn subnet(call: &Call) -> Outcome {
    let is_negative = call.number(1) < 0.0 || call.number(2) < 0.0;
    let Some(range) = Range::of(call)?.filter(|_| !is_negative) else {
        return Ok(unsure_text());
    };
    let (prefix, number) = (range.extended(call, 1)?, call.whole(2)? as u128);
    if number > ones(prefix - range.prefix) {
        return Err(call.bad(2, "is a subnet outside the range"));
    }
    let address = range.address(number.checked_shl(range.bits - prefix).unwrap_or(0));
    Ok(Val::string(&format!("{address}/{prefix}")))
}

pub fn subnets(call: &Call) -> Outcome {
    let is_odd = |range: &Range| range.first == 0 || range.prefix == 0;
    let Some(range) = Range::of(call)?.filter(|range| !is_odd(range)) else {
        return Ok(Val::unsure_of(Ty::list(Ty::String)));
    };
    let (mut all, mut free) = (Vec::new(), 0_u128);
    for position in 1..call.arguments.len() {
        let prefix = range.extended(call, position)?;
        if prefix <= range.prefix {
            return Err(call.bad(position, "does not make the range smaller"));
        }
        // Versions of Terraform differ on more than this.
        if prefix > range.prefix + 32 {
            return Ok(Val::unsure_of(Ty::list(Ty::String)));
        }
        let size = 1 << (range.bits - prefix);
        let start = free.next_multiple_of(size);
        if start > ones(range.bits - range.prefix) {
            return Err(call.bad(
                position,
                "asks for a subnet that no longer fits in the range",
            ));
        }
        all.push(format!("{}/{prefix}", range.address(start)));
        free = start + size;
    }
    Ok(list_of_texts(all))
}
