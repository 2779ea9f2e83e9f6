//! The differential tester.
