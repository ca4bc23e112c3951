import Primitives

/// What is wrong with one record of a file. The reader adds the place.
struct RecordFault: Error {
  private enum Remedy {
    case hint(String)
    case advice(ImportAdvice)
  }

  /// Completes "The record at line 3 …".
  let problem: String
  private let remedy: Remedy

  init(_ problem: String, hint: String) {
    self.problem = problem
    remedy = .hint(hint)
  }

  init(_ problem: String, advice: ImportAdvice) {
    self.problem = problem
    remedy = .advice(advice)
  }

  func reported(at place: String) -> StoreError {
    let message = "The record at \(place) \(problem)."
    return switch remedy {
    case .hint(let hint): StoreError(.invalidRecord, message, hint: hint)
    case .advice(let advice): StoreError(.invalidRecord, message, advice: advice)
    }
  }
}

extension StoreError.Code {
  /// A record of an imported file has no key, or a table is broken or ambiguous. The message gives the line.
  public static let invalidRecord: Self = Self("invalid_record", .input)
}
