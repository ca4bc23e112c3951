import FoundationEssentials
import Glibc

/// The one error that the library throws. It never holds a document's content or a secret.
public struct StoreError: Error, Sendable, Equatable, CustomStringConvertible, LocalizedError {
  /// The broad kind of a failure. Its raw value is the command's exit status.
  public enum Category: Int32, Sendable {
    /// The system failed: a full disk, no permission, an I/O error.
    case system = 1
    /// Bad usage or bad input.
    case input = 2
    /// No such store, record or user.
    case notFound = 3
    /// The key is missing, damaged, wrong or locked.
    case key = 4
    /// Data is damaged, missing or rolled back.
    case integrity = 5
    /// Something exists already, or changed meanwhile.
    case conflict = 6
    /// Another writer did not finish in time.
    case busy = 7
    /// A login was refused, or there is no live session.
    case authentication = 8
  }

  /// A stable name for one cause, to switch on and to look translations up by.
  public struct Code: Hashable, Sendable, CustomStringConvertible {
    /// The name, such as `key_missing`.
    public let name: String
    /// The broad kind that this cause belongs to.
    public let category: Category

    package init(_ name: String, _ category: Category) {
      self.name = name
      self.category = category
    }

    /// The same as ``name``.
    public var description: String { name }
  }

  /// What went wrong, for a program.
  public let code: Code
  /// What went wrong, for a person.
  public let message: String
  /// What to do about it.
  public let hint: String
  /// The key of the record concerned, if there is one.
  public let key: String?
  /// The `errno` of the system call that failed, if one did.
  public let systemCode: Int32?
  /// The error that led to this one: a `POSIXError`, another `StoreError`, or what your `KeyWrapper` threw.
  /// An error that might quote a document, such as a `DecodingError`, is never kept. Equality ignores it.
  public let underlyingError: (any Error)?
  /// The steps that `hint` advises, for the command to name its own subcommands and flags.
  package private(set) var remedies: [Remedy] = []

  /// Makes an error like the library's own, such as for a mock in your tests.
  ///
  /// ```swift
  /// throw StoreError(.diskFull, "The disk is full.", hint: "Free some space.", systemCode: ENOSPC)
  /// ```
  public init(
    _ code: Code, _ message: String, hint: String, key: String? = nil, systemCode: Int32? = nil,
    underlyingError: (any Error)? = nil
  ) {
    self.code = code
    self.message = message
    self.hint = hint
    self.key = key
    self.systemCode = systemCode
    self.underlyingError =
      underlyingError ?? systemCode.flatMap(POSIXErrorCode.init(rawValue:)).map { POSIXError($0) }
  }

  package init(
    _ code: Code, _ message: String, hint: String, remedies: [Remedy], key: String? = nil,
    systemCode: Int32? = nil, underlyingError: (any Error)? = nil
  ) {
    self.init(code, message, hint: hint, key: key, systemCode: systemCode, underlyingError: underlyingError)
    self.remedies = remedies
  }

  /// Restates `cause` with another code or message, and keeps all else that it says.
  package init(wrapping cause: StoreError, code: Code? = nil, message: String? = nil, key: String? = nil) {
    self.init(
      code ?? cause.code, message ?? cause.message, hint: cause.hint, remedies: cause.remedies,
      key: key ?? cause.key, systemCode: cause.systemCode, underlyingError: cause)
  }

  /// The same error, for a place where its own advice would mislead.
  package func advising(_ hint: String) -> StoreError {
    StoreError(code, message, hint: hint, key: key, systemCode: systemCode, underlyingError: underlyingError)
  }

  /// Any error as ours, for a warning or a report.
  package init(_ error: any Error) {
    self =
      error as? StoreError
      ?? StoreError(.systemFailure, "An unexpected failure occurred.", hint: "Try again.")
  }

  /// Compares code, message, hint, key and system code.
  public static func == (left: StoreError, right: StoreError) -> Bool {
    (left.code, left.message, left.hint, left.key, left.systemCode)
      == (right.code, right.message, right.hint, right.key, right.systemCode)
  }

  /// The same failure, opening with a sentence on what had been done by then.
  package func preceded(by sentence: String) -> StoreError {
    StoreError(wrapping: self, message: "\(sentence) \(message)")
  }

  /// The message followed by the hint.
  public var description: String { "\(message) \(hint)" }
  /// The same as ``message``.
  public var errorDescription: String? { message }
  /// The same as ``hint``.
  public var recoverySuggestion: String? { hint }
}

extension StoreError.Code {
  /// There is no room: the disk is out of space or inodes, or a quota or file size limit is reached.
  public static let diskFull: Self = Self("disk_full", .system)
  /// The system denied access to a file, or the file system is read-only.
  public static let permissionDenied: Self = Self("permission_denied", .system)
  /// A system call failed for another reason.
  public static let systemFailure: Self = Self("system_failure", .system)
  /// The disk did not confirm a write. The change is either whole or absent.
  public static let syncFailed: Self = Self("sync_failed", .system)
  /// This processor has no AES instructions.
  public static let unsupportedProcessor: Self = Self("unsupported_processor", .system)
  /// The task was cancelled, or the command interrupted.
  public static let cancelled: Self = Self("cancelled", .system)
  /// An argument or a call makes no sense as given.
  public static let invalidArgument: Self = Self("invalid_argument", .input)
  /// Input is past a documented limit.
  public static let limitExceeded: Self = Self("limit_exceeded", .input)
  /// The thing to be created exists already.
  public static let alreadyExists: Self = Self("already_exists", .conflict)
  /// Another process or handle did not finish within the time to wait.
  public static let busy: Self = Self("busy", .busy)
}
