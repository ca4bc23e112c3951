import SecureStorage
import Service

extension Command {
  static let serve: Command = Command(
    name: "serve", summary: "Unlock once, and answer JSON-RPC 2.0 from programs in any language",
    details: """
      Each message is one line. It offers records, atomic batches, queries, stored files and change \
      notifications, and logs each read before it answers. docs/guides/serve.md describes the methods.

      On stdin and stdout it acts as the operator, and ends with its input. On a Unix socket, its own or one \
      that systemd passes, each connection must log in and reaches only what that user may. The socket has \
      mode 0600, or 0660 with a group.
      """,
    flags: [.socket, .socketGroup],
    examples: [
      #"echo '{"jsonrpc": "2.0", "id": 1, "method": "get", "params": {"key": "a"}}' | secstore serve"#,
      "secstore serve --socket /run/clinic/store.sock --socket-group clinic",
    ],
    runsInShell: false
  ) { context in
    let arguments = context.arguments
    let passed = try UnixListener.passedByServiceManager()
    let path = arguments.value(.socket)?.expandingHome
    try arguments.requireFit(path: path, passed: passed)
    if let passed { return try context.serveClients(of: passed) }
    guard let path else { return try context.serveOperator() }
    let group = try arguments.value(.socketGroup).map(UnixGroup.init)
    // The socket appears only once the store is open, so that a script can wait for it.
    _ = try context.store()
    try context.serveClients(of: UnixListener(path: path, group: group))
  }
}

extension Context {
  fileprivate func serveOperator() throws {
    let channel = try Channel.standardStreams()
    // Claimed first, so that a passphrase file of "-" is refused and does not swallow the requests.
    _ = try openInput("-")
    try Service(store()).serveOperator(on: channel)
  }

  fileprivate func serveClients(of listener: UnixListener) throws {
    let service = Service(try store())
    try report(["socket": listener.path], "Listening on \(listener.path)")
    try service.serveClients(of: listener)
  }
}

extension Arguments {
  fileprivate func requireFit(path: String?, passed: UnixListener?) throws {
    if has(.socketGroup) && path == nil {
      throw StoreError.usage("--socket-group needs --socket.", hint: "Name the socket too.")
    }
    if let passed, has(.socketGroup) || (path != nil && path != passed.path) {
      throw StoreError.usage(
        "systemd has passed the socket \(passed.path).",
        hint: "Set its path and group in the socket unit, and leave out --socket and --socket-group.")
    }
    if has(.readOnly) && (path != nil || passed != nil) {
      throw StoreError.usage(
        "A socket cannot be served with --read-only, since each login is written to the store.",
        hint: "Leave out --read-only. To let a user only read, use secstore user grant.")
    }
  }
}

extension Flag {
  fileprivate static let socket: Flag = Flag(
    "--socket", value: "FILE", "Listen on this Unix socket, not on stdin and stdout")
  fileprivate static let socketGroup: Flag = Flag(
    "--socket-group", value: "GROUP", "Let the members of this Unix group connect too")
}
