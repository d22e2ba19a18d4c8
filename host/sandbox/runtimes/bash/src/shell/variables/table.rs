//! An associative array. Scripts loop over its keys, so it keeps them in bash's order, which is that of its hash table.

use std::collections::BTreeMap;

use super::Text;

#[derive(Clone)]
pub struct Table {
    /// The last entry of a bucket is listed first.
    buckets: BTreeMap<u32, Vec<(Text, Text)>>,
    width: u32,
    len: usize,
}

impl Default for Table {
    fn default() -> Self {
        Self { buckets: BTreeMap::new(), width: 1024, len: 0 }
    }
}

impl Table {
    /// FNV-1, over signed bytes.
    fn bucket(&self, key: &[u8]) -> u32 {
        let mix = |hash: u32, byte: &u8| {
            hash.wrapping_mul(16_777_619) ^ i32::from(byte.cast_signed()).cast_unsigned()
        };
        key.iter().fold(2_166_136_261, mix) % self.width
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn get(&self, key: &[u8]) -> Option<&Text> {
        self.buckets.get(&self.bucket(key))?.iter().find(|(own, _)| **own == key).map(|(_, value)| value)
    }

    /// The value for `key`, which is added if need be.
    pub fn entry(&mut self, key: Text) -> &mut Text {
        if self.len >= 2 * self.width as usize && self.get(&key).is_none() {
            let old = std::mem::replace(self, Self { width: 4 * self.width, ..Self::default() });
            old.iter().for_each(|(key, value)| *self.entry(key.clone()) = value.clone());
        }
        let bucket = self.buckets.entry(self.bucket(&key)).or_default();
        let at = bucket.iter().position(|(own, _)| *own == key).unwrap_or(bucket.len());
        if at == bucket.len() {
            bucket.push((key, Text::default()));
            self.len += 1;
        }
        &mut bucket[at].1
    }

    pub fn remove(&mut self, key: &[u8]) {
        self.len -= usize::from(self.get(key).is_some());
        self.buckets.entry(self.bucket(key)).or_default().retain(|(own, _)| **own != key);
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Text, Text)> {
        self.buckets.values().flat_map(|bucket| bucket.iter().rev())
    }
}
