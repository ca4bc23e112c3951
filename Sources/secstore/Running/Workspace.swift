import Foundation
import SecureStorage

/// The store that the flags name. It is opened on first use, and stays open until the program ends.
final class Workspace: Sendable {
  /// Those of the outermost command, which hold `Flag.opening`.
  let arguments: Arguments

  init(arguments: Arguments) { self.arguments = arguments }

  var directory: URL {
    get throws {
      if let given = arguments.url(.store) { return given }
      // The XDG specification has relative paths ignored.
      let dataHome = ThisProcess.variable("XDG_DATA_HOME").flatMap { $0.hasPrefix("/") ? $0 : nil }
      guard let base = dataHome ?? ThisProcess.homeDirectory.map({ $0 + "/.local/share" }) else {
        throw StoreError.usage("There is no home directory to keep the store in.", hint: "Give --store DIR.")
      }
      return URL(argument: base + "/secstore/default")
    }
  }

  func close() throws {}
}
