//! Compiled methods: their cache, layout and linking.
