//! HTTP on the client port. So far a connection is closed.

pub(crate) async fn serve(
    _: std::sync::Arc<crate::engine::Engine>,
    _: impl crate::net::Stream,
    _: std::net::SocketAddr,
) {
}
