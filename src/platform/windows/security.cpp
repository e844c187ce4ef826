// The functions of file.hpp that deal with who may write where.

#include "platform/file.hpp"
#include "platform/windows/system.hpp"

// These need windows.h first.
#include <aclapi.h>
#include <sddl.h>

#include <memory>

namespace cujit::platform {
namespace {

template <class T>
using Local = std::unique_ptr<T, FreeLocal>;

/// As text, such as "S-1-5-18".
std::wstring identity_text(PSID identity) {
  wchar_t* text = nullptr;
  if (identity == nullptr || ConvertSidToStringSidW(identity, &text) == 0) return {};
  return Local<wchar_t>{text}.get();
}

std::wstring own_identity() {
  HANDLE token = nullptr;
  if (OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token) == 0) return {};
  const Handle owner{token};
  struct {
    TOKEN_USER user;
    BYTE identity[SECURITY_MAX_SID_SIZE];
  } answer{};
  DWORD size = 0;
  if (GetTokenInformation(token, TokenUser, &answer, sizeof answer, &size) == 0) return {};
  return identity_text(answer.user.User.Sid);
}

bool is_any_of(PSID identity, std::initializer_list<WELL_KNOWN_SID_TYPE> kinds) {
  return std::any_of(kinds.begin(), kinds.end(),
                     [&](WELL_KNOWN_SID_TYPE kind) { return IsWellKnownSid(identity, kind) != 0; });
}

bool lets_everyone_write(ACL* rules) {
  constexpr ACCESS_MASK writing = FILE_ADD_FILE | FILE_ADD_SUBDIRECTORY | FILE_DELETE_CHILD |
                                  WRITE_DAC | WRITE_OWNER | GENERIC_WRITE | GENERIC_ALL;
  if (rules == nullptr) return true;
  void* entry = nullptr;
  for (DWORD i = 0; GetAce(rules, i, &entry) != 0; ++i) {
    auto* rule = static_cast<ACCESS_ALLOWED_ACE*>(entry);
    if (rule->Header.AceType == ACCESS_ALLOWED_ACE_TYPE && (rule->Mask & writing) != 0 &&
        is_any_of(&rule->SidStart,
                  {WinWorldSid, WinAuthenticatedUserSid, WinBuiltinUsersSid, WinInteractiveSid})) {
      return true;
    }
  }
  return false;
}

bool make_folders(const std::string& path, SECURITY_ATTRIBUTES& attributes) {
  const auto make = [&] {
    return CreateDirectoryW(native_path(path).c_str(), &attributes) != 0 || is_folder(path);
  };
  if (make()) return true;
  const std::string parent = parent_path(path);
  return !parent.empty() && parent != path && make_folders(parent, attributes) && make();
}

}  // namespace

bool make_private_folders(const std::string& path) {
  // Inherits nothing; gives this user, the system and the administrators all rights, inheritably.
  const std::wstring rules =
      L"D:P(A;OICI;FA;;;" + own_identity() + L")(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)";
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  if (ConvertStringSecurityDescriptorToSecurityDescriptorW(rules.c_str(), SDDL_REVISION_1,
                                                           &descriptor, nullptr) == 0) {
    return false;
  }
  const Local<void> owner{descriptor};
  SECURITY_ATTRIBUTES attributes{sizeof attributes, descriptor, FALSE};
  return make_folders(path, attributes);
}

bool is_trusted_folder(const std::string& path) {
  const Handle folder = open_file(path, READ_CONTROL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  PSID user = nullptr;
  ACL* rules = nullptr;
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  if (!folder || !is_folder(path) ||
      GetSecurityInfo(folder.get(), SE_FILE_OBJECT,
                      OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION, &user, nullptr,
                      &rules, nullptr, &descriptor) != ERROR_SUCCESS) {
    return false;
  }
  const Local<void> owner{descriptor};
  return user != nullptr && !lets_everyone_write(rules) &&
         (identity_text(user) == own_identity() ||
          is_any_of(user, {WinBuiltinAdministratorsSid, WinLocalSystemSid}));
}

}  // namespace cujit::platform
