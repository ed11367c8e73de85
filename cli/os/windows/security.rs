//! Who owns a process or a file, and objects that only this user can open.

use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::os::windows::io::{AsRawHandle, BorrowedHandle};
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::{GENERIC_ALL, GENERIC_WRITE, HANDLE, LocalFree};
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, GetSecurityInfo,
    SDDL_REVISION_1, SE_KERNEL_OBJECT,
};
use windows_sys::Win32::Security::{
    ACCESS_ALLOWED_ACE, DACL_SECURITY_INFORMATION, GetAce, GetTokenInformation, OWNER_SECURITY_INFORMATION,
    PSID, SECURITY_ATTRIBUTES, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::{
    DELETE, FILE_APPEND_DATA, FILE_DELETE_CHILD, FILE_WRITE_DATA, WRITE_DAC, WRITE_OWNER,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use super::{check, owned, wide};

/// The system, administrators, and two names for an object's owner. Like root, they are no other user.
const TRUSTED: &[&str] = &["S-1-5-18", "S-1-5-32-544", "S-1-3-0", "S-1-3-4"];
const EVERYONE: &str = "S-1-1-0";
const ACCESS_ALLOWED_ACE_TYPE: u8 = 0;
const WRITING: u32 = GENERIC_ALL
    | GENERIC_WRITE
    | FILE_WRITE_DATA
    | FILE_APPEND_DATA
    | FILE_DELETE_CHILD
    | DELETE
    | WRITE_DAC
    | WRITE_OWNER;

/// Calls `create` with attributes that shut out all but this user.
pub fn privately<T>(create: impl FnOnce(&SECURITY_ATTRIBUTES) -> io::Result<T>) -> io::Result<T> {
    let user = this_user()?;
    let (text, mut descriptor) = (wide(format!("O:{user}D:P(A;OICI;FA;;;{user})")), Local(null_mut()));
    // SAFETY: the text ends in a zero, and `descriptor` frees what is made.
    check(unsafe {
        ConvertStringSecurityDescriptorToSecurityDescriptorW(
            text.as_ptr(),
            SDDL_REVISION_1,
            &mut descriptor.0,
            null_mut(),
        )
    })?;
    create(&SECURITY_ATTRIBUTES {
        nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
        lpSecurityDescriptor: descriptor.0,
        bInheritHandle: 0,
    })
}

/// As a security identifier.
pub fn this_user() -> io::Result<String> {
    // SAFETY: the call has no conditions.
    user_of(unsafe { GetCurrentProcess() })
}

pub fn user_of(process: HANDLE) -> io::Result<String> {
    // Room for a TOKEN_USER and the longest identifier.
    let (mut token, mut buffer, mut size) = (null_mut(), [0usize; 32], 0);
    // SAFETY: the buffer is aligned and as large as is said, and holds a TOKEN_USER after the call.
    unsafe {
        check(OpenProcessToken(process, TOKEN_QUERY, &mut token))?;
        let (token, room) = (owned(token)?, size_of_val(&buffer) as u32);
        check(GetTokenInformation(
            token.as_raw_handle(),
            TokenUser,
            buffer.as_mut_ptr().cast(),
            room,
            &mut size,
        ))?;
        spelled((*buffer.as_ptr().cast::<TOKEN_USER>()).User.Sid)
    }
}

pub fn others_can_write(file: &File) -> io::Result<bool> {
    let user = this_user()?;
    let is_other = |who: &String| *who != user && !TRUSTED.contains(&who.as_str());
    let grants = grants(std::os::windows::io::AsHandle::as_handle(file))?;
    Ok(grants.iter().any(|(who, rights)| rights & WRITING != 0 && is_other(who)))
}

/// Who is allowed what. The owner, who may allow itself anything, comes first.
pub fn grants(object: BorrowedHandle) -> io::Result<Vec<(String, u32)>> {
    let (mut owner, mut list, mut descriptor) = (null_mut(), null_mut(), Local(null_mut()));
    let wanted = OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION;
    // SAFETY: the owner, the list and its entries lie inside the descriptor, which outlives their uses.
    unsafe {
        let (object, unwanted) = (object.as_raw_handle(), (null_mut(), null_mut()));
        match GetSecurityInfo(
            object,
            SE_KERNEL_OBJECT,
            wanted,
            &mut owner,
            unwanted.0,
            &mut list,
            unwanted.1,
            &mut descriptor.0,
        ) {
            0 => {}
            code => return Err(io::Error::from_raw_os_error(code.cast_signed())),
        }
        if owner.is_null() || list.is_null() {
            return Ok(vec![(EVERYONE.to_owned(), GENERIC_ALL)]);
        }
        let mut grants = vec![(spelled(owner)?, WRITE_DAC)];
        for index in 0..(*list).AceCount {
            let mut entry = null_mut();
            check(GetAce(list, index.into(), &mut entry))?;
            let entry = entry.cast::<ACCESS_ALLOWED_ACE>();
            if (*entry).Header.AceType == ACCESS_ALLOWED_ACE_TYPE {
                grants.push((spelled((&raw mut (*entry).SidStart).cast())?, (*entry).Mask));
            }
        }
        Ok(grants)
    }
}

/// # Safety
/// `identifier` must be valid.
unsafe fn spelled(identifier: PSID) -> io::Result<String> {
    let mut text = null_mut();
    // SAFETY: the call makes a text that ends in a zero.
    unsafe {
        check(ConvertSidToStringSidW(identifier, &mut text))?;
        let _text = Local(text.cast());
        Ok(String::from_utf16_lossy(until_zero(text)))
    }
}

/// # Safety
/// `text` must end in a zero, and outlive the result.
pub unsafe fn until_zero<'a>(text: *const u16) -> &'a [u16] {
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(text, (0..).take_while(|&index| *text.add(index) != 0).count()) }
}

/// Memory that the system has allocated for us.
pub struct Local(pub *mut c_void);

impl Drop for Local {
    fn drop(&mut self) {
        // SAFETY: it is null, or ours to free.
        unsafe { LocalFree(self.0) };
    }
}
