/// What one client may cost. docs/guides/serve.md lists the same figures.
package struct ServiceLimits: Sendable {
  /// Requests in one array, and operations in one transaction.
  static let batchCount: Int = 10_000
  static let pageCount: Int = 1000
  /// A page ends with the record that takes it past this. A piece of a file has no more.
  static let pageBytes: Int = 4 << 20
  static let groupCount: Int = 100_000
  /// Any text that is not a document or a piece of a file.
  static let textBytes: Int = 64 << 10
  static let watchCount: Int = 32
  static let uploadCount: Int = 4

  /// Room for the largest document, even with every second byte escaped.
  package var operatorMessageBytes: Int = 128 << 20
  package var sessionMessageBytes: Int = 16 << 20
  /// Room for a login, and little else.
  package var strangerMessageBytes: Int = 16 << 10

  // The rest holds on a socket only.

  /// Longer than a session lasts, so that the client first hears that it has expired.
  package var sessionIdleTime: Duration = .seconds(900)
  package var strangerIdleTime: Duration = .seconds(60)
  /// How long a client may leave its replies unread.
  package var writeTime: Duration = .seconds(30)
  package var connections: Int = 256
  package var connectionsPerUser: Int = 64
  /// Accounts are throttled one by one. This stops a Unix user from trying one password on many.
  package var failedLoginsPerUser: Int = 10
  package var failedLoginWindow: Duration = .seconds(60)

  package init() {}
}
