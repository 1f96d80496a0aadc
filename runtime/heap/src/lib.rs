//! The Java heap and its collector.
