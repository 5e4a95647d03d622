/* Built from mgmt/console/src by `npm run build`. It includes Preact:

The MIT License (MIT)

Copyright (c) 2015-present Jason Miller

Permission is hereby granted, free of charge, to any person obtaining a copy
of this software and associated documentation files (the "Software"), to deal
in the Software without restriction, including without limitation the rights
to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
copies of the Software, and to permit persons to whom the Software is
furnished to do so, subject to the following conditions:

The above copyright notice and this permission notice shall be included in all
copies or substantial portions of the Software.

THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR
IMPLIED, INCLUDING BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY,
FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE
AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE
SOFTWARE.
*/
var L,qt,ro,_e,ft,Ke,It,ze,Ft,_t,gt,io,Le=Symbol.for("pv"),Ze={},Ye=[],ao=/^m(i|n|o|s|text|space)$/,Ut=Array.isArray,Ht=Ye.slice,xe=Object.assign;function ke(e){
e&&e.parentNode&&e.remove()}function Ge(e,t,o,s,r){var i={type:e,props:t,key:o,ref:s,__k:null,__:null,__b:0,__e:null,__c:null,constructor:Le,__v:r||++qt,__i:-1,__u:0};return!r&&L.vnode&&L.
vnode(i),i}function g(e){return e.children}function We(e,t){this.props=e,this.context=t,this.__g=0}function Ce(e,t){if(t!=null){for(var o;t<e.__k.length;t++)if((o=e.__k[t])&&
o.__e)return o.__e;if(typeof e.type!="function"||e.props.__P)return null}return e.__&&Ce(e.__,e.__i+1)}function At(e){(8&e.__g||(e.__g|=8,_e.push(e),Ke++))&&ft==
L.debounceRendering||((ft=L.debounceRendering)||queueMicrotask)(Qt)}function Qt(){try{for(var e,t,o,s,r,i,a,l=1;_e.length;)if(L.__k&&L.__k(),_e.length>l&&_e.sort(
It),e=_e.shift(),l=_e.length,e&&8&e.__g&&(r=e.__P)&&(s=(t=e.__v).__e,i=[],a=[],(o=xe({constructor:Le},t)).__v=t.__v+1,L.vnode&&L.vnode(o),bt(r,o,t,e.__n,r.namespaceURI,
32&t.__u?[s]:null,i,s||Ce(t),32&t.__u,a),o.__v=t.__v,o.__.__k[o.__i]=o,Gt(i,o,a),t.__=t.__e=null,o.__e!=s))for(;(o=o.__)&&o.__c&&!o.props.__P;)o.__e=null,o.__k.
some(function(m){return m&&(o.__e=m.__e)})}finally{(Ke=_e.length)&&(ft||queueMicrotask)(Qt)}}function jt(e,t,o,s,r,i,a,l,m,h,u){var p,f,c,_,N,y,C,S=s.__k||Ye;for(Ut(
t)||(t=[t]),m=lo(o,t,S,m,y=t.length),p=0;p<y;p++)(c=o.__k[p])!=null&&(f=~c.__i&&S[c.__i]||Ze,c.__i=p,C=bt(e,c,f,r,i,a,l,m,h,u),_=c.__e,(f.ref!=c.ref||8&f.__u)&&
(f.ref&&yt(f.ref,null,c,f),c.ref&&u.push(c.ref,c.__c||_,c)),N=N||_,!(4&c.__u)||c.__v&&m&&m==f.__e&&typeof c.type=="function"?typeof c.type=="function"&&C!==void 0?
m=C:_&&(m=_.nextSibling):m=Vt(c,m,e,!f.__v),f.__&&(f.__=f.__e=null),c.__u&=-21);return o.__e=N,m}function lo(e,t,o,s,r){var i,a,l,m,h,u,p,f,c,_=o.length,N=_,y=0,
C=0,S=e.__k=Array(r);for(i=0;i<r;i++)(a=t[i])!=null&&typeof a!="boolean"&&typeof a!="function"?(typeof a!="object"||a.constructor===String?a=S[i]=Ge(null,a):Ut(
a)?a=S[i]=Ge(g,{children:a}):a.constructor===Le&&a.__b?a=S[i]=Ge(a.type,a.props,a.key,a.ref,a.__v):S[i]=a,m=i+y,a.__=e,a.__b=e.__b+1,l=null,~(h=a.__i=co(a,o,m,N))&&
(N--,(l=o[h])&&(l.__u|=2)),l&&l.__v?(a.__u|=16,h==m-1?y--:h==m+1?y++:h!=m&&(h>m?y--:y++,C=1)):(~h||(r>_?y--:r<_&&y++),typeof a.type!="function"&&(a.__u|=4))):S[i]=
null;if(C){for(u=[],p=[],i=0;i<r;i++)if((a=S[i])&&16&a.__u){for(y=0,f=u.length;y<f;)u[c=y+f>>1]<a.__i?y=c+1:f=c;u[y]=a.__i,p[i]=y+1}for(y=u.length;i--;)p[i]&&(p[i]==
y?y--:S[i].__u|=4)}if(N)for(i=0;i<_;i++)!(l=o[i])||2&l.__u||(l.__e==s&&(s=Ce(l)),vt(l,l));return s}function Vt(e,t,o,s){var r,i,a,l,m;if(typeof e.type=="functio\
n"){if(e.props.__P)return t;if(r=e.__k)for(i=0;i<r.length;i++)(a=r[i])&&(a.__=e,t=Vt(a,t,o,!1));return t}for(t&&!t.parentNode&&(t=Ce(e))&&!t.parentNode&&(t=null),
l=e.__e,m=t;m&&m.nodeType==8;)m=m.nextSibling;for(l!=m&&(!s&&o.moveBefore&&l.parentNode?o.moveBefore(l,t):o.insertBefore(l,t||null)),t=l;(t=t&&t.nextSibling)&&t.
nodeType==8&&!t.data.startsWith("$s"););return t}function co(e,t,o,s){var r,i=e.key,a=e.type,l=t[o],m=l&&!(2&l.__u);if(l===null&&i==null||m&&i==l.key&&a==l.type)return o;if(s>(m?1:0)){for(r=o-1;r>=0;r--)if((l=
t[r])&&!(2&l.__u)&&i==l.key&&a==l.type)return r;for(r=o+1;r<t.length;r++)if((l=t[r])&&!(2&l.__u)&&i==l.key&&a==l.type)return r}return-1}function Ot(e,t,o){o==null&&
(o=""),t[0]=="-"?e.setProperty(t,o):e[t]=o}function Ve(e,t,o,s,r){var i,a;if(t=="style")if(typeof o=="string")e.style.cssText=o;else{if(typeof s=="string"&&(e.style.
cssText=s=""),s)for(t in s)o&&t in o||Ot(e.style,t);if(o)for(t in o)s&&o[t]===s[t]||Ot(e.style,t,o[t])}else if(t[0]=="o"&&t[1]=="n")typeof o!="function"&&(o=null),
(e.__e||(e.__e={}))[t]=o,o&&typeof s=="function"||(a=gt[t]||(gt[t]=uo(t)),(e.__a||(e.__a={}))[t]=_t,i=t!=(t=t.replace(Ft,"$1")),(t=t.slice(2))[0]<"a"&&(t=t.toLowerCase()),
o?e.addEventListener(t,a,i):e.removeEventListener(t,a,i));else{if(r=="http://www.w3.org/2000/svg")t=t.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if(t!=
"width"&&t!="height"&&t!="href"&&t!="list"&&t!="form"&&t!="tabIndex"&&t!="download"&&t!="rowSpan"&&t!="colSpan"&&t!="role"&&t!="popover"&&t in e)try{return void(e[t]=
o??"")}catch{}if(typeof o=="function")return;o==null||o===!1&&t[4]!="-"?e.removeAttribute(t):e.setAttribute(t,t=="popover"&&o==1?"":o)}}function uo(e){return function(t){
var o=this.__e;if(o){if(o=o[e],t[ze]==null)t[ze]=_t++;else if(t[ze]<this.__a[e])return;return o(L.event?L.event(t):t)}}}function bt(e,t,o,s,r,i,a,l,m,h){var u,p,
f,c,_,N,y,C,S,d,x,Q,K,v,R,F,Z,ie,V=t.type;if(t.constructor!==Le)return null;128&o.__u&&(m=32&o.__u,u=o.__c.__z)&&(t.__u|=m,p=i=[],u.nodeType==8?l=Je(u,i):i.push(
u),l=i[0]||l),(u=L.__b)&&u(t);e:if(typeof V=="function"){f=a.length;try{if(C=t.props,S=(u=V.prototype)&&u.render,d=(u=V.contextType)&&s[u.__c],x=u?d?d.props.value:
u.__:s,(c=o.__c)?(t.__c=c,2&c.__g&&(c.__g|=1)):(S?t.__c=c=new V(C,x):(t.__c=c=new We(C,x),c.constructor=V,c.render=po),d&&d.sub(c),c.state||(c.state={}),c.__n=s,
c.__g|=8,c.__h=[],c.__k=[]),S&&(c.__s||(c.__s=c.state),V.getDerivedStateFromProps&&(c.__s==c.state&&(c.__s=xe({},c.__s)),xe(c.__s,V.getDerivedStateFromProps(C,c.
__s)))),_=c.props,N=c.state,c.__v=t,o.__c){if(C!==_&&S&&!V.getDerivedStateFromProps&&c.componentWillReceiveProps&&c.componentWillReceiveProps(C,x),t.__v==o.__v&&
!(8&c.__g)||!(4&c.__g)&&c.shouldComponentUpdate&&c.shouldComponentUpdate(C,c.__s,x)===!1){t.__v!=o.__v&&(c.props=C,c.state=c.__s,c.__g&=-9),t.__e=o.__e,t.__k=o.
__k,t.__k.some(function(W){W&&(W.__=t)}),Ye.push.apply(c.__h,c.__k),c.__k=[],c.__h.length&&a.push(c),l=Ce(o);break e}c.componentWillUpdate&&c.componentWillUpdate(
C,c.__s,x),S&&c.componentDidUpdate&&c.__h.push(function(){c.componentDidUpdate(_,N,y)})}else S&&!V.getDerivedStateFromProps&&c.componentWillMount&&c.componentWillMount(),
S&&c.componentDidMount&&c.__h.push(c.componentDidMount);c.context=x,c.props=C,c.__P=e,c.__g&=-5,Q=L.__r,K=S?1:25;do c.__g&=-9,Q&&Q(t),u=c.render(c.props,c.state=
c.__s,c.context);while(8&c.__g&&--K);S&&(Ye.push.apply(c.__h,c.__k),c.__k=[]),c.state=c.__s,c.getChildContext&&(s=xe({},s,c.getChildContext())),S&&o.__c&&c.getSnapshotBeforeUpdate&&
(y=c.getSnapshotBeforeUpdate(_,N)),v=u&&u.type===g&&u.key==null?u.props.children:u,C.__P&&(u=l,r=(e=C.__P).namespaceURI,m=i=null,o.props&&o.props.__P!=e&&(o.__k.
some(function(W){W&&vt(W,W)}),o.__k=null),l=o.__k&&Ce(o,0)),l=jt(e,v,t,o,s,r,i,a,l,m,h),C.__P&&(t.__e=null,l=u),t.__u&=-161,p&&p.some(ke),c.__h.length&&a.push(c),
1&c.__g&&(c.__g&=-4)}catch(W){if(a.length=f,t.__v=null,m||i)if(W&&W.then){if(t.__u|=128|m,i){for(~(Z=i.indexOf(l||void 0))||(Z=i.length);(ie=i[Z-1])&&ie.nodeType==
8;)Z--;for(;Z<i.length;Z++)if(ie=i[Z])if(i[Z]=null,R){if(ie==F)break}else{if(ie.nodeType!=8)break;ie.data.startsWith("$s")&&(F=Je(R=ie))}}if(!R){for(;l&&l.nodeType==
8&&l.nextSibling;)l=l.nextSibling;R=l}(u=Je(R=t.__c.__z||(t.__c.__z=R)))?(t.__e=R,l=u):t.__e=l,l=l&&l.nextSibling}else i&&i.some(ke);else t.__e=o.__e;t.__k||(t.
__k=o.__k||[]),t.__k.some(function(ht){ht&&(ht.__=t)}),W&&W.then||zt(t),(u=o.__c)&&u.__v!=t&&((t.__c=u).__v=t),L.__e(W,t,o)}}else l=t.__e=mo(o.__e,t,o,s,r,i,a,m,
h,e);return(u=L.diffed)&&u(t),l}function Je(e,t){if(e&&e.nodeType==8&&e.data.startsWith("$s"))for(var o=1;e=e.nextSibling;){if(e.nodeType==8){if(e.data.startsWith(
"$s"))o++;else if(e.data.startsWith("/$s")&&!--o)return e}t&&t.push(e)}}function zt(e){e&&(e.__c&&(e.__c.__g|=4),e.__k&&e.__k.some(zt))}function Gt(e,t,o){for(var s=0;s<
o.length;)yt(o[s++],o[s++],o[s++]);L.__c&&L.__c(t,e),e.some(function(r){try{e=r.__h,r.__h=[],e.some(function(i){i.call(r)})}catch(i){L.__e(i,r.__v)}})}function mo(e,t,o,s,r,i,a,l,m,h){
var u,p,f,c,_,N,y,C,S=o.props||Ze,d=t.props,x=t.type;if(x=="svg"?r="http://www.w3.org/2000/svg":x=="math"?r="http://www.w3.org/1998/Math/MathML":r||(r="http://w\
ww.w3.org/1999/xhtml"),i){for(u=0;u<i.length;u++)if((_=i[u])&&(x?_.localName==x:_.nodeType==3)){e=_,i[u]=null;break}}if(!e){if(C=h.ownerDocument||document,!x)return C.
createTextNode(d);e=C.createElementNS(r,x,d.is?d:h),l&&(L.__m&&L.__m(t,i),l=!1),i=null}if(x){if(h=x=="template"&&e.content||e,i=x=="textarea"&&d.defaultValue!=null?
null:i&&Ht.call(h.childNodes),!l&&i)for(S={},u=0;u<e.attributes.length;u++)S[(_=e.attributes[u]).name]=_.value;for(u in S)_=S[u],u=="dangerouslySetInnerHTML"?f=
_:u=="children"||u in d||u=="value"&&"defaultValue"in d||u=="checked"&&"defaultChecked"in d||Ve(e,u,null,_,r);for(u in d)_=d[u],u=="children"?c=_:u=="dangerousl\
ySetInnerHTML"?p=_:u=="value"?N=_:u=="checked"?y=_:l&&typeof _!="function"||S[u]===_||Ve(e,u,_,S[u],r);p?(l||f&&(p.__html==f.__html||p.__html==e.innerHTML)||(e.
innerHTML=p.__html),t.__k=[]):(f&&(e.textContent=""),(x=="foreignObject"||r=="http://www.w3.org/1998/Math/MathML"&&ao.test(x))&&(r="http://www.w3.org/1999/xhtml"),
jt(h,c,t,o,s,r,i,a,i?i[0]:o.__k&&Ce(o,0),l,m),i&&i.some(ke)),l&&x!="textarea"||(u="value",x=="progress"&&N==null?e.removeAttribute(u):N==null||N===e[u]&&(x!="pr\
ogress"||N)||Ve(e,u,N,S[u],r),u="checked",y!=null&&y!=e[u]&&Ve(e,u,y,S[u],r))}else S===d||l&&e.data==d||(e.data=d);return e}function yt(e,t,o,s){try{typeof e=="\
function"?t?t.__x=e(t)||1:s&&(s=s.__c||s.__e)&&(t=s.__x)&&(s.__x=null,typeof t=="function"?t():e(null)):e.current=t}catch(r){L.__e(r,o)}}function vt(e,t,o){var s,
r,i,a;if(L.unmount&&L.unmount(e),!(s=e.ref)||s.current&&s.current!=e.__e||yt(s,null,t,e),s=e.__c){if(s.componentWillUnmount)try{s.componentWillUnmount()}catch(l){
L.__e(l,t)}s.__P=s.__n=null}if(s=e.__k)for(a=0;a<s.length;a++)s[a]&&vt(s[a],t,typeof e.type!="function"||o&&!e.props.__P);o||((s=e.__c)&&(s=s.__z)&&(r=Je(s,i=[]))&&
(s==e.__e&&i.some(ke),ke(r),ke(s)),ke(e.__e)),e.__e=e.__c=e.__=null}function po(e,t,o){return this.constructor(e,o)}function Wt(e,t){var o,s,r,i;L.__&&L.__(e,t),
t.nodeType==9&&(t=t.documentElement),s=(o=e&&32&e.__u)?null:t.__k,t.__k=Ge(g,{children:[e]}),r=[],i=[],bt(t,t.__k,s||Ze,Ze,t.namespaceURI,s?null:t.firstChild?Ht.
call(t.childNodes):null,r,s?s.__e:t.firstChild,o,i),Gt(r,t.__k,i),t.__k.props.children=null}L={__e:function(e,t,o,s){for(var r,i,a;t=t.__;)if((r=t.__c)&&(t=r.__v)&&!(1&r.__g)){r.__g|=4;try{if((a=(i=r.constructor)&&i.getDerivedStateFromError)&&r.setState(
i.getDerivedStateFromError(e)),r.componentDidCatch&&(r.componentDidCatch(e,s||{}),a=1),a&&8&r.__g)return void(r.__g|=2)}catch(l){e=l}}throw Ke=0,e}},qt=0,ro=function(e){
return e!=null&&e.constructor===Le},We.prototype.setState=function(e,t){var o=this.__s;o&&o!=this.state||(o=this.__s=xe({},this.state)),typeof e=="function"&&(e=
e(xe({},o),this.props)),e&&(xe(o,e),this.__v&&(t&&this.__k.push(t),At(this)))},We.prototype.forceUpdate=function(e){this.__v&&(this.__g|=4,e&&this.__h.push(e),At(
this))},We.prototype.render=g,_e=[],Ke=0,It=function(e,t){return e.__v.__b-t.__v.__b},ze=Symbol(),Ft=/(PointerCapture)$|Capture$/i,_t=0,gt={},io=0;var nn,te,Jt,kt=Object.is,Xe=0,on=[],et=[],j=L,Kt=j.__r,Zt=j.diffed,Yt=j.__c,Xt=j.unmount;function tt(e){var t=nn++;j.__h&&j.__h(te,t,Xe||e),Xe=0;var o=te.__H||
(te.__H={__:[],__h:[]});return o.__[t]||(o.__[t]={})}function D(e){return Xe=1,ho(rn,e)}function ho(e,t,o){var s,r=tt(2);return r.t=e,r.__c||(r.__=[o?o(t):rn(void 0,
t),function(i){var a=(r.__N||r.__)[0],l=r.t(a,i);kt(a,l)||(r.__N=[l,r.__[1]],r.__c.setState({}))}],r.__c=te,te.__f||(te.__f=!0,te.shouldComponentUpdate=(s=te.shouldComponentUpdate,
function(i,a,l){var m=this.__H;if(!m)return!0;var h=!1,u=this.props!=i;if(m.__.some(function(f){f.__N&&(h=!0,kt(f.__[0],f.__N[0])||(u=!0))}),s){var p=s.call(this,
i,a,l);return h?p||u:p}return!h||u}))),r.__}function J(e,t){var o=tt(3);!j.__s&&Ct(o.__H,t)&&(o.__P=!0,o.__=e,o.u=t,te.__H.__h.push(o))}function Se(e,t){var o=tt(
4);!j.__s&&Ct(o.__H,t)&&(o.__P=!1,o.__=e,o.u=t,te.__h.push(o))}function be(e){return Xe=5,fo(function(){return{current:e}},[])}function fo(e,t){var o=tt(7);return Ct(o.__H,t)&&(o.__=e(),o.__H=t),o.__}function sn(e){for(var t,o=[],s=function(){try{De(t)}catch(r){e?j.__e(r,{__:(t=t.__P)&&t.__v}):(t.__c=function(){throw r},o.push(t))}};t=et.shift();)s();et=o}function go(){
var e;do for(sn(1);e=on.shift();){var t=e.__H;if(e.__P&&t)try{t.__h.some(De),t.__h.some(xt),t.__h=[]}catch(o){t.__h=[],j.__e(o,e.__v)}}while(et.length)}j.__k=sn,
j.__r=function(e){Kt&&Kt(e);var t=e.__c,o=t.__H;o&&(te==t?t.__h=[]:(o.__h.some(De),o.__h.some(xt)),o.__h=[],o.__.some(function(s){s.__N&&(s.__=s.__N),s.u=s.__N=
void 0})),te=t,nn=0},j.diffed=function(e){Zt&&Zt(e);var t=e.__c;t&&t.__H&&(t.__H.__h.length&&tn(on.push(t)),t.__H.__.some(function(o){o.u&&(o.__H=o.u)})),te=null},
j.__c=function(e,t){t.some(function(o){try{o.__h.some(De),o.__h=o.__h.filter(function(s){return!s.__||xt(s)})}catch(s){o.__h=[function(){throw s}]}}),Yt&&Yt(e,t)},
j.unmount=function(e){Xt&&Xt(e);var t,o,s=e.__c;s&&s.__H&&(s.__H.__.some(function(r){try{if(r.__P&&r.__c){if(o===void 0){for(o=e.__;o&&(!o.__c||!o.__c.__P);)o=o.
__;o=o&&o.__c}r.__P=o,tn(et.push(r))}else De(r)}catch(i){t=i}}),s.__H=void 0,t&&j.__e(t,s.__v))};var en=typeof requestAnimationFrame=="function";function _o(e){
var t=function(){clearTimeout(o),en&&cancelAnimationFrame(s),setTimeout(e)},o=setTimeout(t,35),s=en&&requestAnimationFrame(t)}function tn(e){e!=1&&Jt==j.requestAnimationFrame||
((Jt=j.requestAnimationFrame)||_o)(go)}function De(e){var t=e.__c;typeof t=="function"&&(e.__c=void 0,t())}function xt(e){e.__c=e.__()}function Ct(e,t){return!e||
e.length!=t.length||t.some(function(o,s){return!kt(o,e[s])})}function rn(e,t){return typeof t=="function"?t(e):t}var Re=class extends Error{constructor(o,s,r){super(r.charAt(0).toUpperCase()+r.slice(1));this.status=o;this.word=s}status;word},Ae=null,we=new EventTarget,wt=()=>we.
dispatchEvent(new Event("change")),nt=()=>Ae,ot=(...e)=>e.some(t=>Ae?.tags.includes(t)),le=()=>ot("administrator"),de=()=>ot("administrator","monitoring");function st(e){
Ae=e,we.dispatchEvent(new Event("session"))}function w(e,...t){return String.raw({raw:e},...t.map(encodeURIComponent))}async function an(e,t,o){if(/\/\.\.?(\/|\?|$)/.
test(t))throw new Re(0,"bad_name","a browser cannot ask for something named . or ..: use pillarctl");let s=o instanceof Blob?o:JSON.stringify(o),r={"x-csrf-toke\
n":Ae?.token??"none"},i=await fetch(t,{method:e,headers:r,body:s}).catch(()=>{throw new Re(0,"unreachable","cannot reach the management agent")});if(i.ok)return i;
let a=await i.json().catch(()=>null);throw Ae&&a?.error==="not_authorized"&&st(null),new Re(i.status,a?.error??"",a?.reason??`the agent answered ${i.status}`)}async function Oe(e,t,o){
return JSON.parse(await(await an(e,t,o)).text()||"null")}var ln=async e=>(await an("GET",`api/${e}`)).blob();function ye(e,t){return Oe(t===void 0?"GET":"POST",
`api/${e}`,t)}function P(e,t,o){return Oe(e,`api/${t}`,o).finally(wt)}async function cn(){st(await Oe("GET","console/session").catch(()=>null))}async function un(e,t){
st(await Oe("POST","console/session",{user:e,password:t}))}async function dn(){await Oe("DELETE","console/session"),st(null)}function Pe(e,t){let o=URL.createObjectURL(
new Blob([t],{type:"application/octet-stream"}));Object.assign(document.createElement("a"),{href:o,download:e}).click(),setTimeout(()=>URL.revokeObjectURL(o),6e4)}function M(e,t=3,o){let[s,r]=D({});return J(()=>{if(e===null)return r({});let[i,a]=[0,0],l=async()=>{let h=++a;clearTimeout(i);let u=await ye(e,o).then(f=>({value:f}),
f=>({error:f}));if(h!==a)return;let p=u.error&&(u.error.status===0||u.error.status>=500);r(f=>p?{...f,...u}:u),!document.hidden&&(t>0||p)&&(i=setTimeout(l,(t||3)*
1e3))},m=()=>{document.hidden||t===0||l()};return l(),we.addEventListener("change",l),document.addEventListener("visibilitychange",m),()=>{a=NaN,clearTimeout(i),
we.removeEventListener("change",l),document.removeEventListener("visibilitychange",m)}},[e,t,JSON.stringify(o)]),s}function qe(e){let[t,o]=D(e);return J(()=>{let s=setTimeout(
()=>o(e),150);return()=>clearTimeout(s)},[e]),t}function rt(e,t){let[,o]=D(0);Se(()=>{let s=()=>o(r=>r+1);return e.addEventListener(t,s),()=>e.removeEventListener(
t,s)},[e,t])}function Y(){return M("vhosts?columns=name",0).value?.map(e=>e.name)??[]}var bo=new Intl.NumberFormat("en"),yo=new Intl.NumberFormat("en",{notation:"compact",maximumSignificantDigits:3}),k=e=>bo.format(Math.round(e)),$e=e=>yo.format(
e<10?Math.round(e*10)/10:Math.round(e)),ce=e=>`${$e(e)}/s`,z=(e,t)=>`${k(e)} ${t}${e===1?"":"s"}`,G=e=>e.charAt(0).toUpperCase()+e.slice(1).replaceAll("_"," "),
$t=e=>new Date(e*1e3).toLocaleDateString("en-GB",{dateStyle:"medium"}),ne=e=>typeof e=="string"?e:JSON.stringify(e);function mn(e,t){let[o,s]=t.findLast(([,i])=>e>=
i)??t[0],r=e/s;return`${r<10?Math.round(r*10)/10:Math.round(r)} ${o}`}function U(e){return mn(e,["B","KiB","MiB","GiB","TiB"].map((t,o)=>[t,1024**o]))}function oe(e){
return e===0?"0 s":mn(e,[["\xB5s",1e-6],["ms",.001],["s",1],["min",60],["h",3600],["days",86400]])}function pn(e){let t=[];for(let o=0;o<e.length;o+=16){let s=[
...e.subarray(o,o+16)],r=s.map(a=>a.toString(16).padStart(2,"0")).join(" "),i=s.map(a=>a>=32&&a<127?String.fromCharCode(a):".").join("");t.push(`${o.toString(16).
padStart(8,"0")}  ${r.padEnd(47)}  ${i}`)}return t.join(`
`)}function hn(e){try{JSON.parse(e)}catch{return null}let t=0,o=()=>`
`+"  ".repeat(Math.min(t,40));return e.replace(/"(?:[^"\\]|\\.)*"|[[{]\s*[\]}]|[[\]{},:]|\s+/g,s=>s==="{"||s==="["?(t++,s+o()):s==="}"||s==="]"?(t--,o()+s):s===
","?s+o():s===":"?": ":s.startsWith('"')?s:s.replace(/\s+/,""))}var vo=Symbol.for("pv"),ko=0;function n(e,t,o,s,r,i){t||(t={});var a,l,m=t;if("ref"in m&&typeof e!="function")for(l in m={},t)l=="ref"?a=t[l]:m[l]=t[l];var h={type:e,props:m,key:o,ref:a,__k:null,
__:null,__b:0,__e:null,__c:null,constructor:vo,__v:--ko,__i:-1,__u:0};return(r||i)&&(h.__source=r,h.__self=i),L.vnode&&L.vnode(h),h}var xo={overview:"M3 12h4l3-8 4 16 3-8h4",queues:"M4 5h16v4H4zM4 12h16M4 16h16M4 20h16",exchanges:"M3 12h6m0 0 5-6h7M9 12l5 6h7M18 3l3 3-3 3M18 15l3 3-3 3",routing:"\
M3 9.5h5v5H3zM16 3h5v5h-5zM16 16h5v5h-5zM8 12h4m4-6.5h-4v13h4",connections:"M9 3v5M15 3v5M6 8h12v4a6 6 0 0 1-12 0zM12 18v3",consumers:"M12 3v11m-4-4 4 4 4-4M4 1\
4v5a1 1 0 0 0 1 1h14a1 1 0 0 0 1-1v-5",users:"M8 8a4 4 0 1 0 8 0 4 4 0 1 0-8 0M4 21c1-4 4-6 8-6s7 2 8 6",vhosts:"m12 3 9 5-9 5-9-5zM3 12l9 5 9-5M3 16l9 5 9-5",policies:"\
M4 7h9m4 0h3M4 17h3m4 0h9M13 4h4v6h-4zM7 14h4v6H7z",certificates:"M12 3 4 6v6c0 4 3 8 8 9 5-1 8-5 8-9V6zm-3 9 2 2 4-4",links:"M10 14a4 4 0 0 0 6 0l3-3a4 4 0 0 0\
-6-6l-1 1M14 10a4 4 0 0 0-6 0l-3 3a4 4 0 0 0 6 6l1-1",group:"M4 4h16v6H4zM4 14h16v6H4zM8 7h.01M8 17h.01",system:"M7 7h10v10H7zM10 3v4m4-4v4m-4 10v4m4-4v4M3 10h4\
m-4 4h4m10-4h4m-4 4h4",good:"M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0m5 0 3 3 5-6",warn:"M12 4 2 20h20zm0 6v4m0 3h.01",bad:"M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0m9-4v5\
m0 3h.01",empty:"M3 13 6 5h12l3 8v6H3zm0 0h5l1 3h6l1-3h5",search:"M4 11a7 7 0 1 0 14 0 7 7 0 1 0-14 0m12 5 5 5",theme:"M20 14A8 8 0 1 1 10 4a7 7 0 0 0 10 10",leave:"\
M10 4H5v16h5m5-12 4 4-4 4m4-4H9",menu:"M4 7h16M4 12h16M4 17h16"};function me({name:e}){return n("svg",{class:"icon",viewBox:"0 0 24 24","aria-hidden":"true",children:n(
"path",{d:xo[e]})})}function A({title:e,parent:t,about:o,actions:s,children:r}){return J(()=>{document.title=`${e} \xB7 Pillarbox`},[e]),n(g,{children:[n("header",{class:"page-head",
children:[n("div",{children:[t&&n("a",{class:"parent",href:`#/${t.toLowerCase()}`,children:["\u2039 ",t]}),n("h1",{children:e}),o&&n("p",{class:"about",children:o})]}),
n("div",{class:"actions",children:s})]}),r]})}function E({title:e,actions:t,children:o}){return n("section",{class:"card","aria-label":e,children:[e&&n("header",
{children:[n("h2",{children:e}),n("div",{class:"actions",children:t})]}),o]})}var b=({kind:e,...t})=>n("button",{type:"button",class:`button ${e??""}`,...t});function B({
tone:e="plain",children:t}){return n("span",{class:`badge ${e}`,children:t})}function fe({of:e}){return n("span",{class:"flags",children:Object.keys(e).map(t=>e[t]?
n(B,{children:t}):null)})}function I({tone:e,title:t,children:o}){return n("div",{class:`notice ${e}`,role:e==="bad"?"alert":void 0,children:[n(me,{name:e}),n("\
p",{children:[n("strong",{children:t})," ",n("span",{children:o})]})]})}function $({icon:e="empty",title:t,children:o}){return n("div",{class:"empty",children:[
n(me,{name:e}),n("strong",{children:t}),o&&n("p",{children:o})]})}function O({from:e,children:t}){if(e.value!==void 0)return n(g,{children:t(e.value)});if(!e.error)
return n("div",{class:"loading",role:"status","aria-label":"Loading",children:[n("i",{}),n("i",{}),n("i",{})]});if(e.error.status===404)return n($,{icon:"search",
title:"Not found",children:"It may have been deleted or closed."});let o=e.error.status===401?"You may not see this":"This could not be loaded";return n("div",{
role:"alert",children:n($,{icon:"bad",title:o,children:e.error.message})})}function it({of:e}){return n("dl",{class:"stats",children:e.map(([t,o,s])=>n("div",{children:[
n("dt",{children:t}),n("dd",{children:[o,s&&n("small",{children:s})]})]}))})}function se({of:e}){return n("dl",{class:"facts",children:e.map(([t,o])=>n("div",{children:[
n("dt",{children:t}),n("dd",{children:o??n(q,{})})]}))})}var q=()=>n("span",{class:"faint",children:"\u2014"});function re({of:e}){let t=Object.entries(e).map(([
o,s])=>n("code",{children:[o,": ",ne(s)]}));return t.length?n("span",{class:"flags",children:t}):n(q,{})}function at({label:e,options:t,value:o,onChange:s}){return n(
"div",{class:"choice",role:"group","aria-label":e,children:t.map(([r,i])=>n("button",{type:"button","aria-pressed":r===o,onClick:()=>s(r),children:i}))})}function Ie({
label:e,options:t,value:o,onChange:s}){return n("select",{"aria-label":e,value:o,onChange:r=>s(r.currentTarget.value),children:t.map(([r,i])=>n("option",{value:r,
children:i}))})}var ge=e=>e||"(default)",Te=(e,t)=>w`exchanges/${e}/${t||"amq.default"}`;function ve({vhost:e,name:t}){return n("a",{class:"name",href:w`#/queues/${e}/${t}`,
children:t})}function Fe({vhost:e,name:t}){return n("a",{class:"name",href:`#/${Te(e,t)}`,children:ge(t)})}function Tt({name:e}){return n("a",{class:"name",href:w`#/connections/${e}`,
children:e.replace("->","\u2192")})}var Ue=class{constructor(t){this.form=t}form;text=t=>String(this.form.get(t)??"");flag=t=>this.form.has(t);file=t=>this.form.get(t);json=t=>Et(this.text(t),t)};
function Et(e,t){try{let o=JSON.parse(e.trim()||"{}");if(o instanceof Object&&!Array.isArray(o))return o}catch{}throw new Error(`The ${t} must be a JSON object,\
 such as {"name": "value"}`)}var fn=new EventTarget,pe={};function lt(e){Object.assign(pe,e),fn.dispatchEvent(new Event("change"))}var T=e=>lt({question:e});function Ee(e){
clearTimeout(pe.timer),lt({note:e,timer:setTimeout(()=>lt({note:void 0}),6e3)})}var he=e=>({name:"vhost",label:"Vhost",options:e});function ae(e,t,o,s){return{name:e,
label:t,kind:"lines",hint:o,optional:!0,value:s&&JSON.stringify(s,null,2)}}function gn(){return rt(fn,"change"),J(()=>()=>{pe.question=pe.note=void 0},[]),n(g,{
children:[pe.question&&n(Co,{question:pe.question},pe.question),n("div",{role:"status",children:pe.note&&n("p",{class:"toast",children:pe.note})})]})}function Co({
question:e}){let t=be(null),[o,s]=D({});Se(()=>t.current?.showModal(),[]);let r=async a=>{s({busy:!0});try{Ee(await e.submit(new Ue(new FormData(a)))),t.current?.
close()}catch(l){s({error:l.message})}};return n("dialog",{ref:t,"aria-labelledby":"question",onClose:()=>pe.question===e&&lt({question:void 0}),children:n("for\
m",{onSubmit:a=>(a.preventDefault(),o.busy||r(a.currentTarget)),children:[n("h2",{id:"question",children:e.title}),e.text&&n("p",{children:e.text}),e.fields?.map(
a=>n(wo,{field:a})),o.error&&n(I,{tone:"bad",title:o.error}),n("footer",{class:"actions",children:[n(b,{onClick:()=>t.current?.close(),children:o.busy?"Hide":"C\
ancel"}),n("button",{class:`button primary ${e.destroys?"danger":""}`,"aria-busy":o.busy,children:o.busy?"Working\u2026":e.action})]})]})})}function wo({field:{
name:e,label:t,kind:o,options:s,value:r,hint:i,optional:a}}){if(o==="checkbox")return n("label",{class:"check",children:[n("input",{type:"checkbox",name:e,defaultChecked:r===
!0})," ",t]});let l={name:e,id:`field-${e}`,required:!a,"aria-describedby":i&&`hint-${e}`},m=typeof r=="string"?r:"";return n("div",{class:"field",children:[n("\
label",{for:l.id,children:t}),s?n("select",{...l,children:s.map(h=>n("option",{value:h,defaultSelected:h===r,children:h}))}):o==="lines"?n("textarea",{...l,rows:Math.
min(10,Math.max(3,m.split(`
`).length)),spellcheck:!1,defaultValue:m}):o==="file"?n("input",{...l,type:"file"}):o==="password"?n("input",{...l,type:"password",autocomplete:"new-password"}):
n("input",{...l,type:"text",inputMode:o&&"numeric",autocomplete:"off",autocapitalize:"off",spellcheck:!1,defaultValue:m}),i&&n("small",{id:`hint-${e}`,children:i})]})}var $o=50;function X({columns:e,rows:t,empty:o,order:s,onOrder:r}){if(t.length===0)return n(g,{children:o});let i=({title:a,sort:l,kind:m})=>{if(!l||!r)return n(
"th",{class:m,children:m==="buttons"?n("span",{class:"unseen",children:a}):a});let h=s?.field===l,u=h?!s.reverse:m?.includes("number")??!1;return n("th",{class:m,
"aria-sort":h?s.reverse?"descending":"ascending":void 0,children:n("button",{type:"button",onClick:()=>r({field:l,reverse:u}),children:a})})};return n("div",{class:"\
scroll",children:n("table",{children:[n("thead",{children:n("tr",{children:e.map(i)})}),n("tbody",{children:t.map(a=>n("tr",{children:e.map(({cell:l,kind:m})=>n(
"td",{class:m,children:l(a)}))}))})]})})}function H({address:e,columns:t,empty:o,search:s,vhosts:r=[]}){let[i,a]=D(""),[l,m]=D(""),[h,u]=D(),[p,f]=D(1),c=qe(i),
[_,N]=[h?.field??"",`${h?.reverse??""}`],y=new URLSearchParams({page:`${p}`,page_size:`${$o}`,name:c,sort:_,sort_reverse:N}),C=M(`${e}${l&&`/${encodeURIComponent(
l)}`}?${y}`);J(()=>f(1),[c,l,h,C.error?.status===400]);let S=c?n($,{icon:"search",title:`No ${s} match \u201C${c}\u201D`}):o;return n(g,{children:[s&&n("div",{class:"\
toolbar",children:[n("label",{class:"search",children:[n(me,{name:"search"}),n("input",{type:"search","aria-label":`Search ${s}`,placeholder:`Search ${s}`,value:i,
onInput:d=>a(d.currentTarget.value)}),n("kbd",{"aria-hidden":"true",children:"/"})]}),r.length>1&&n(Ie,{label:"Vhost",value:l,onChange:m,options:[["","All vhost\
s"],...r.map(d=>[d,d])]}),C.value&&n("span",{class:"faint",children:[k(C.value.filtered_count)," of ",k(C.value.total_count)]})]}),n(O,{from:C,children:({items:d,
page_count:x})=>n(g,{children:[n(X,{columns:t,rows:d,empty:S,order:h,onOrder:u}),x>1&&n("footer",{class:"toolbar",children:[n("span",{class:"faint",children:["P\
age ",k(p)," of ",k(x)]}),n(b,{disabled:p<=1,onClick:()=>f(p-1),children:"Previous"}),n(b,{disabled:p>=x,onClick:()=>f(p+1),children:"Next"})]})]})})]})}var ct="pillarbox/certificates";function _n(e){let t=Math.floor(((e??1/0)-Date.now()/1e3)/86400);return t<0?n(B,{tone:"bad",children:"Expired"}):t<30?n(B,{tone:"\
warn",children:[z(t,"day")," left"]}):n(B,{tone:"good",children:"Valid"})}var To=[{title:"Use",cell:e=>n("span",{class:"name",children:e.name})},{title:"Subject",
kind:"extra",cell:e=>e.subject},{title:"State",cell:e=>_n(e.expires_at)},{title:"Expires",kind:"number",cell:e=>$t(e.expires_at)}],Eo=[{title:"User",cell:e=>n("\
span",{class:"name",children:e.user??n(q,{})})},{title:"Serial",kind:"extra",cell:e=>n("code",{children:e.serial})},{title:"State",cell:e=>e.revoked_at?n(B,{tone:"\
bad",children:"Revoked"}):_n(e.expires_at)},{title:"Expires",kind:"number extra",cell:e=>e.expires_at?$t(e.expires_at):n(q,{})},{title:"Actions",kind:"buttons",
cell:e=>!e.revoked_at&&n(b,{kind:"quiet",onClick:()=>Mo(e),children:"Revoke"})}];function bn(){let e=M(ct,30);return n(A,{title:"Certificates",children:n(O,{from:e,
children:({own:t,clients:o})=>n(g,{children:[n(E,{title:"The broker's",actions:n(b,{onClick:Po,children:"Install a certificate"}),children:n(X,{columns:To,rows:t,
empty:n($,{icon:"certificates",title:"The broker has no certificate"})})}),n(E,{title:"Issued to clients",actions:n(b,{kind:"primary",onClick:So,children:"Issue\
 a certificate"}),children:n(X,{columns:Eo,rows:o,empty:n($,{icon:"certificates",title:"None issued yet",children:"A client with a certificate needs no password\
."})})})]})})})}function So(){T({title:"Issue a client certificate",text:"You get one file with the certificate, its key and the authority's certificate. The br\
oker keeps no copy of the key.",action:"Issue and download",fields:[{name:"user",label:"User"},{name:"days",label:"Days",kind:"number",value:"365"}],async submit({
text:e}){let t={user:e("user"),days:e("days")},{certificate:o,key:s,ca:r}=await P("POST",`${ct}/clients`,t);return Pe(`${t.user}.pem`,[o,s,r].join("")),`Issued \
a certificate for ${t.user}`}})}function Po(){T({title:"Install a server certificate",text:"It replaces the present one for new connections, so clients must tru\
st its authority.",action:"Install",fields:[{name:"pem",label:"The chain and the key, in PEM",kind:"lines"}],submit:({text:e})=>P("PUT",`${ct}/server`,{pem:e("p\
em")}).then(()=>"Installed the certificate")})}function Mo({serial:e,user:t}){T({title:`Revoke this certificate of ${t}?`,text:"Connections that showed it are c\
losed, and it is refused for good.",action:"Revoke",destroys:!0,submit:()=>P("DELETE",ct+w`/clients/${e}`).then(()=>"Revoked the certificate")})}var[ut,Me,yn,vn,kn]=[168,62,16,8,26],No=[5,15,30,60,120,300,600,900,1800,3600,7200,14400,21600,43200],Bo=150;function ee({title:e,series:t,lines:o,format:s,span:r,
note:i}){let a=be(null),[l,m]=D(400),[h,u]=D();Se(()=>{let v=new ResizeObserver(()=>m(a.current?.clientWidth??400));return v.observe(a.current),()=>v.disconnect()},
[]);let p=o.map(([v])=>t?.names.indexOf(v)??-1),f=(t?.points??[]).map(([v,R])=>({time:v,values:p.map(F=>R[F]??null)})),c=f.at(-1)?.time??t?.now??0,_=Math.min(c-
10,Math.max(c-r,f[0]?.time??c)),N=Lo(Math.max(0,...f.flatMap(({values:v})=>v.map(R=>R??0))),s===U),y=v=>Me+(v-_)/(c-_)*(l-Me-yn),C=v=>ut-kn-v/N*(ut-vn-kn),S=v=>Math.
abs(y(v)-(h??l)),d=f.toSorted((v,R)=>S(v.time)-S(R.time))[0],x=v=>{let R=[];return f.forEach(({time:F,values:Z},ie)=>{let[V,W]=[Z[v],f[ie-1]];if(V==null||F<_)return;
(!(W?.values[v]!=null&&F-W.time<=Math.max(Bo,r/50))||R.length===0)&&R.push([]),R.at(-1).push([y(F),C(V)])}),R},Q=No.find(v=>y(_+v)-Me>84)??43200,K=[];for(let v=Math.
ceil(_/Q)*Q;y(v)<l-28;v+=Q)K.push(v);return n("section",{class:"card chart","aria-label":e,children:[n("header",{children:[n("h2",{children:e}),n("span",{class:"\
faint",children:h!==void 0&&d?xn(d.time,!0):i})]}),n("ul",{class:"legend",children:o.map(([,v],R)=>{let F=d?.values[R];return n("li",{class:`line-${R}`,children:[
v," ",n("b",{children:F==null?"\u2014":s(F)})]})})}),n("div",{ref:a,onPointerLeave:()=>u(void 0),onPointerMove:v=>u(v.clientX-v.currentTarget.getBoundingClientRect().
left),children:n("svg",{width:l,height:ut,"aria-hidden":"true",children:[[0,N/2,N].map(v=>n(g,{children:[n("path",{class:"grid",d:`M${Me} ${C(v)}H${l-yn}`}),n("\
text",{x:Me-8,y:C(v)+4,"text-anchor":"end",children:s(v)})]})),f.length<2?n("text",{x:(l+Me)/2,y:C(N*.72),"text-anchor":"middle",children:t?"Collecting figures\u2026":
"No figures yet"}):K.map(v=>n("text",{x:y(v),y:ut-8,"text-anchor":"middle",children:xn(v,Q<60)})),o.map((v,R)=>n("g",{class:`line-${R}`,children:x(R).map(F=>n(g,
{children:[R===0&&n("path",{class:"area",d:`M${F[0][0]} ${C(0)}L${F.join(" ")}V${C(0)}z`}),n("path",{class:"stroke",d:`M${F[0]}L${F.join(" ")}`})]}))})).reverse(),
h!==void 0&&d&&n("path",{class:"cursor",d:`M${y(d.time)} ${vn}V${C(0)}`})]})})]})}function xn(e,t){return new Date(e*1e3).toLocaleTimeString("en-GB",{timeStyle:t?
"medium":"short"})}function Lo(e,t){if(t)return 2**Math.ceil(Math.log2(Math.max(e,2)));if(e===0)return 2;let o=10**Math.floor(Math.log10(e));return o*([2,3,4,6,
8].find(s=>s*o>=e)??10)}var Do=1e4;function He({consumers:e,oldest_message_age_ms:t,message_stats:o,messages_ready_details:s}){let r=o.ack_details.rate>0||s.rate<-1,i=o.deliver_get_details.
rate-o.redeliver_details.rate;return e>0&&(t??0)>Do&&!r&&i<.1}function St({queue:e}){let{publish_details:t,deliver_get_details:o}=e.message_stats;return He(e)?n(
B,{tone:"bad",children:"Stuck"}):e.consumers===0&&e.messages_ready>0?n(B,{tone:"warn",children:"No consumers"}):t.rate+o.rate>0?n(B,{tone:"good",children:"Flowi\
ng"}):n(B,{children:"Idle"})}function Qe(e){return e?[{title:"Vhost",sort:"vhost",kind:"extra",cell:t=>t.vhost}]:[]}var ue=({rate:e})=>e>0?ce(e):n(q,{});function Pt(e){
let t=({oldest_message_age_ms:o})=>o===null?n(q,{}):oe(o/1e3);return[{title:"Queue",sort:"name",cell:o=>n(ve,{vhost:o.vhost,name:o.name})},...Qe(e),{title:"Stat\
e",cell:o=>n(St,{queue:o})},{title:"Ready",sort:"messages_ready",kind:"number",cell:o=>k(o.messages_ready)},{title:"Unacked",sort:"messages_unacknowledged",kind:"\
number extra",cell:o=>k(o.messages_unacknowledged)},{title:"Oldest",sort:"oldest_message_age_ms",kind:"number extra",cell:t},{title:"Consumers",sort:"consumers",
kind:"number extra",cell:o=>k(o.consumers)},{title:"In",sort:"message_stats.publish_details.rate",kind:"number extra",cell:o=>ue(o.message_stats.publish_details)},
{title:"Out",sort:"message_stats.deliver_get_details.rate",kind:"number extra",cell:o=>ue(o.message_stats.deliver_get_details)}]}function Cn(){let e=Y(),t=()=>T(
{title:"New queue",action:"Create queue",fields:[{name:"name",label:"Name"},he(e),{name:"durable",label:"Durable: it outlives a restart",kind:"checkbox",value:!0},
{name:"auto_delete",label:"Delete it when its last consumer leaves",kind:"checkbox"},ae("arguments","Arguments",'Such as {"x-dead-letter-exchange": "dead", "x-m\
ax-length": 10000}')],async submit({text:o,flag:s,json:r}){let i={durable:s("durable"),auto_delete:s("auto_delete"),arguments:r("arguments")};return await P("PU\
T",w`queues/${o("vhost")}/${o("name")}`,i),`Created queue ${o("name")}`}});return n(A,{title:"Queues",actions:n(b,{kind:"primary",disabled:!e.length,onClick:t,children:"\
New queue"}),children:n(E,{children:n(H,{address:"queues",search:"queues",vhosts:e,columns:Pt(e.length>1),empty:n($,{title:"No queues yet",children:"Application\
s declare their own, or you can make one here."})})})})}var wn=e=>n(B,{tone:e.state==="running"?"good":"warn",children:G(e.state)}),$n=e=>e.user_provided_name==null?null:ne(e.user_provided_name),Ro=[{title:"Connectio\
n",sort:"name",cell:e=>n(g,{children:[n(Tt,{name:e.name})," ",n("span",{class:"faint",children:$n(e)})]})},{title:"User",sort:"user",cell:e=>e.user??n(q,{})},{title:"\
State",sort:"state",cell:wn},{title:"Protocol",sort:"protocol",kind:"extra",cell:e=>n(g,{children:[e.protocol," ",n(fe,{of:{TLS:e.ssl_protocol}})]})},{title:"Ch\
annels",sort:"channels",kind:"number extra",cell:e=>k(e.channels)},{title:"Publishes",sort:"message_stats.publish_details.rate",kind:"number extra",cell:e=>ue(e.
message_stats.publish_details)},{title:"Receives",sort:"message_stats.deliver_get_details.rate",kind:"number extra",cell:e=>ue(e.message_stats.deliver_get_details)}],
Ao=[{title:"Channel",cell:e=>e.number},{title:"Mode",kind:"extra",cell:({confirm:e,transactional:t})=>n(fe,{of:{confirms:e,transactional:t,plain:!e&&!t}})},{title:"\
Consumers",kind:"number",cell:e=>k(e.consumer_count)},{title:"Prefetch",kind:"number extra",cell:e=>e.prefetch_count||n(q,{})},{title:"Unacked",kind:"number",cell:e=>k(
e.messages_unacknowledged)},{title:"Unconfirmed",kind:"number extra",cell:e=>k(e.messages_unconfirmed)}];function Oo({stalled:e,active:t,prefetch_count:o,messages_unacknowledged:s}){
return e?n(B,{tone:"warn",children:"Not reading"}):o>0&&s>=o?n(B,{tone:"warn",children:"Full"}):t?n(B,{tone:"good",children:"Active"}):n(B,{children:"Standing b\
y"})}var Mt=[{title:"Consumer",sort:"consumer_tag",cell:e=>n("span",{class:"name",children:e.consumer_tag})},{title:"State",cell:Oo},{title:"Connection",sort:"c\
hannel_details.connection_name",kind:"extra",cell:e=>n(Tt,{name:e.channel_details.connection_name})},{title:"Prefetch",sort:"prefetch_count",kind:"number extra",
cell:e=>e.ack_required?e.prefetch_count||n(q,{}):"no acks"},{title:"Unacked",sort:"messages_unacknowledged",kind:"number extra",cell:e=>k(e.messages_unacknowledged)},
{title:"Actions",kind:"buttons",cell:e=>n(b,{kind:"quiet",onClick:()=>Pn(e.channel_details.connection_name),children:"Disconnect"})}];function Tn(){return n(A,{
title:"Connections",children:n(E,{children:n(H,{address:"connections",search:"connections",columns:Ro,empty:n($,{icon:"connections",title:"No client is connecte\
d"})})})})}function En(){let e={title:"Queue",sort:"queue.name",cell:t=>n(ve,{...t.queue})};return n(A,{title:"Consumers",children:n(E,{children:n(H,{address:"c\
onsumers",search:"consumers",vhosts:Y(),columns:Mt.toSpliced(1,0,e),empty:n($,{icon:"consumers",title:"Nobody is consuming"})})})})}function Sn({name:e}){let t=w`connections/${e}`,
o=M(t),s=M(`pillarbox/history/${t}`).value,r=o.value;return n(A,{title:e.replace("->","\u2192"),parent:"Connections",about:r&&n(g,{children:[wn(r)," ",$n(r)]}),
actions:r&&n(b,{kind:"danger",onClick:()=>Pn(e),children:"Close connection"}),children:n(O,{from:o,children:i=>n(g,{children:[n("div",{class:"columns",children:[
n(ee,{title:"Messages",series:s,span:1800,format:ce,lines:[["published","Published"],["delivered","Received"]]}),n(ee,{title:"Bytes a second",series:s,span:1800,
format:U,lines:[["bytes_in","From the client"],["bytes_out","To the client"]]})]}),n(E,{title:"Channels",children:n(H,{address:`${t}/channels`,columns:Ao,empty:n(
$,{title:"No channels"})})}),n(E,{title:"Details",children:n(se,{of:[["User",i.user],["Vhost",i.vhost],["Protocol",`${i.protocol}, ${i.ssl_protocol??"unencrypte\
d"}`],["Port's role",i.role],["Heartbeat",i.timeout?oe(i.timeout):null],["Connected",new Date(i.connected_at).toLocaleString("en-GB")],["Client",n(re,{of:i.client_properties})]]})})]})})})}
function Pn(e){T({title:"Close this connection?",text:`The client at ${e.split(" ")[0]} is cut off. Messages that it holds go back to their queues, and its excl\
usive queues are deleted.`,action:"Close connection",destroys:!0,submit:()=>P("DELETE",w`connections/${e}`).then(()=>"Closed the connection")})}var qo=[{title:"From",sort:"source",cell:({vhost:e,source:t})=>n(Fe,{vhost:e,name:t})},{title:"Key",sort:"routing_key",cell:({routing_key:e})=>e?n("code",{children:e}):
n(q,{})},{title:"Arguments",kind:"extra",cell:e=>n(re,{of:e.arguments})},{title:"To",sort:"destination",cell:({vhost:e,destination:t,destination_type:o})=>o==="\
queue"?n(ve,{vhost:e,name:t}):n(g,{children:[n(Fe,{vhost:e,name:t})," ",n(B,{children:"exchange"})]})},{title:"Actions",kind:"buttons",cell:e=>e.source&&n(b,{kind:"\
quiet",onClick:()=>Io(e),children:"Unbind"})}];function je({title:e,vhost:t,address:o,queue:s,source:r}){let i=s?[{name:"source",label:"From exchange"}]:[{name:"\
kind",label:"To",options:["queue","exchange"]},{name:"destination",label:"Named"}];return n(E,{title:e,actions:(s||r)&&n(b,{onClick:()=>T({title:"New binding",action:"\
Bind",fields:[...i,{name:"key",label:"Routing key",optional:!0},ae("arguments","Arguments",'Such as {"x-match": "any", "region": "eu"}')],async submit({text:l,json:m}){
let h=Mn(t,r??l("source"),l("kind")||"queue",s??l("destination"));return await P("POST",h,{routing_key:l("key"),arguments:m("arguments")}),"Added the binding"}}),
children:"New binding"}),children:n(H,{address:o,columns:qo,empty:n($,{icon:"routing",title:"No bindings"})})})}function Mn(e,t,o,s){return w`bindings/${e}/e/${t}/${o.
charAt(0)}/${s}`}function Io({vhost:e,source:t,destination:o,destination_type:s,routing_key:r,properties_key:i}){let a=Mn(e,t,s,o)+w`/${i}`;T({title:"Remove thi\
s binding?",text:`${t} will stop sending messages to ${o} by the key \u201C${r}\u201D.`,action:"Unbind",destroys:!0,submit:()=>P("DELETE",a).then(()=>"Removed t\
he binding")})}var Nn=({durable:e,internal:t,auto_delete:o})=>n(fe,{of:{durable:e,internal:t,"auto-delete":o}});function Bn(){let e=Y(),t=[{title:"Exchange",sort:"name",cell:({
vhost:s,name:r})=>n(Fe,{vhost:s,name:r})},...Qe(e.length>1),{title:"Type",sort:"type",cell:s=>s.type},{title:"Features",kind:"extra",cell:Nn},{title:"Bindings",
sort:"bindings",kind:"number extra",cell:s=>k(s.bindings)},{title:"In",sort:"message_stats.publish_in_details.rate",kind:"number",cell:s=>ue(s.message_stats.publish_in_details)},
{title:"Out",sort:"message_stats.publish_out_details.rate",kind:"number extra",cell:s=>ue(s.message_stats.publish_out_details)}],o=()=>T({title:"New exchange",action:"\
Create exchange",fields:[{name:"name",label:"Name"},he(e),{name:"type",label:"Type",value:"topic",hint:"direct, fanout, topic, headers, or an x- type such as x-\
consistent-hash"},{name:"durable",label:"Durable: it outlives a restart",kind:"checkbox",value:!0},{name:"internal",label:"Internal: only other exchanges send t\
o it",kind:"checkbox"},ae("arguments","Arguments",'Such as {"alternate-exchange": "unrouted"}')],async submit({text:s,flag:r,json:i}){let a={type:s("type"),durable:r(
"durable"),internal:r("internal"),arguments:i("arguments")};return await P("PUT",Te(s("vhost"),s("name")),a),`Created exchange ${s("name")}`}});return n(A,{title:"\
Exchanges",actions:n(b,{kind:"primary",disabled:!e.length,onClick:o,children:"New exchange"}),children:n(E,{children:n(H,{address:"exchanges",search:"exchanges",
vhosts:e,columns:t,empty:n($,{title:"No exchanges"})})})})}function Ln({vhost:e,name:t}){let o=Te(e,t),s=M(o),r=M(`pillarbox/history/${o}`).value,i=s.value,a=()=>T(
{title:`Delete ${t}?`,text:"Its bindings go with it, and publishing to it will fail. Queues keep their messages.",action:"Delete",destroys:!0,async submit(){return await P(
"DELETE",o),location.hash="#/exchanges",`Deleted exchange ${t}`}}),l=i&&n(g,{children:[n("a",{class:"button",href:w`#/routing/${e}/${i.name}`,children:"Show rou\
ting"}),!i.internal&&n(b,{onClick:()=>Nt(e,i.name,""),children:"Publish"}),!t.startsWith("amq.")&&n(b,{kind:"danger",onClick:a,children:"Delete exchange"})]}),m=i&&
n(g,{children:[n(B,{children:i.type}),n(B,{children:["vhost ",e]}),Nn(i)]});return n(A,{title:ge(i?.name??t),parent:"Exchanges",about:m,actions:l,children:n(O,{
from:s,children:h=>n(g,{children:[n("div",{class:"columns",children:[n(ee,{title:"Rates",series:r,span:1800,format:ce,lines:[["in","In"],["out","Out"]]}),n(E,{title:"\
Details",children:n(se,{of:[["Messages in",k(h.message_stats.publish_in)],["Messages out",k(h.message_stats.publish_out)],["Arguments",n(re,{of:h.arguments})],[
"Policy",h.policy]]})})]}),n(je,{title:"Sends to",vhost:e,address:`${o}/bindings/source`,source:h.name}),h.name&&n(je,{title:"Receives from",vhost:e,address:`${o}\
/bindings/destination`})]})})})}function Nt(e,t,o){T({title:`Publish to ${t||o||"the default exchange"}`,action:"Publish",fields:[...o?[]:[{name:"key",label:"Ro\
uting key",optional:!0}],{name:"body",label:"Body",kind:"lines",optional:!0},ae("headers","Headers",'Such as {"region": "eu"}'),ae("properties","Properties",'Su\
ch as {"content_type": "application/json"}'),{name:"persistent",label:"Persistent",kind:"checkbox",value:!0}],async submit({text:s,flag:r,json:i}){let a={delivery_mode:r(
"persistent")?2:1,headers:i("headers"),...i("properties")},l={routing_key:o||s("key"),payload:s("body"),payload_encoding:"string",properties:a},{routed:m}=await P(
"POST",`${Te(e,t)}/publish`,l);if(!m)throw new Error("No queue took the message, so it was dropped");return"Published the message"}})}function Fo({reachable:e,in_step:t,copy:o,trouble:s}){return e?o?n(g,{children:[n(B,{tone:"warn",children:"Copying"}),n("small",{children:[U(o[0])," of ",U(o[1])]})]}):
t?n(B,{tone:"good",children:"In step"}):n(B,{tone:"warn",children:"Catching up"}):n(g,{children:[n(B,{tone:"bad",children:"Unreachable"}),n("small",{children:s})]})}
var Uo=[{title:"Member",cell:({name:e,address:t})=>n(g,{children:[n("span",{class:"name",children:e}),n("small",{children:t})]})},{title:"Role",cell:({role:e,voter:t})=>n(
g,{children:[G(e),n("small",{children:!t&&"no vote yet"})]})},{title:"State",cell:Fo},{title:"Behind by",kind:"number extra",cell:({lag_bytes:e})=>e?U(e):n(q,{})}];
function Bt({active:e,detail:t,members:o}){if(t)return G(t);if(!e)return"No member is active";let s=o.filter(r=>!r.in_step).map(r=>r.name);return s.length?`Not \
in step: ${s.join(", ")}`:void 0}function Dn(){return n(A,{title:"HA group",children:n(O,{from:M("pillarbox/status",2),children:({cluster:e})=>e?n(Ho,{cluster:e}):
n(E,{children:n($,{icon:"group",title:"This broker runs alone",children:["A group outlives the loss of a machine. Start one with ",n("code",{children:"pillarctl\
 cluster init"}),"."]})})})})}function Ho({cluster:e}){let t=Bt(e);return n(g,{children:[t?n(I,{tone:"warn",title:`${t}.`}):n(I,{tone:"good",title:"Every member\
 is in step."}),n(E,{title:"Members",children:n(X,{columns:Uo,rows:e.members,empty:n($,{icon:"group",title:"No members are known yet"})})}),n(E,{title:"Group",children:n(
se,{of:[["This member",`${e.name} (${e.role})`],["Active member",e.active],["Copies of a message",k(e.copies)],["With no standby",e.require_standby?"Nothing is \
confirmed":"Confirms go on"],["Floating address",e.floating_address],["Failovers seen",k(e.failovers)]]})})]})}var Qo={starting:"plain",running:"good",blocked:"warn",down:"bad"},Rn="amqp:// is this broker. Another is amqps://user:password@host:port/vhost.",An=({uri:e,queue:t,
exchange:o})=>n(g,{children:[t??o,n("small",{children:/^\w+:\/\/[^/]/.test(e)?e:"this broker"})]}),jo=[{title:"Link",cell:({name:e,kind:t})=>n(g,{children:[n("s\
pan",{class:"name",children:e}),n("small",{children:t==="shovel"?t:`federated ${t}`})]})},{title:"From",kind:"extra",cell:e=>An(e.source)},{title:"To",kind:"ext\
ra",cell:e=>An(e.destination)},{title:"State",cell:({state:e,problem:t})=>n(g,{children:[n(B,{tone:Qo[e],children:G(e)}),n("small",{children:t})]})},{title:"For\
warded",kind:"number extra",cell:e=>k(e.forwarded)},{title:"Actions",kind:"buttons",cell:e=>le()&&n(b,{kind:"quiet",onClick:()=>zo(e),children:"Reconnect"})}],Vo=[
{title:"Name",cell:({name:e,vhost:t})=>n(g,{children:[n("span",{class:"name",children:e}),n("small",{children:["vhost ",t]})]})},{title:"Kind",cell:({component:e,
status:t})=>n(g,{children:[e,n("small",{children:t.problem})]})},{title:"Settings",kind:"extra",cell:({value:e})=>n(re,{of:{...e}})},{title:"Actions",kind:"butt\
ons",cell:e=>n(b,{kind:"quiet",onClick:()=>Go(e),children:"Delete"})}];function On(){let e=Y(),t=M("pillarbox/links"),o=(a,l,m,h)=>()=>T({title:`New ${l}`,text:m,
action:"Create",fields:[{name:"name",label:"Name"},he(e),...h,ae("settings","More settings","Any other fields of the parameter, in JSON")],async submit({text:u,
json:p}){let f={...Object.fromEntries(h.map(({name:c})=>[c,u(c)])),...p("settings")};return await P("PUT",w`parameters/${a}/${u("vhost")}/${u("name")}`,{value:f}),
`Created ${l} ${u("name")}`}}),s=o("shovel","shovel","It moves every message from one queue to another, and loses none.",[{name:"src-uri",label:"From broker",value:"\
amqp://",hint:Rn},{name:"src-queue",label:"From queue"},{name:"dest-uri",label:"To broker",value:"amqp://"},{name:"dest-queue",label:"To queue"}]),r=o("federati\
on-upstream","upstream","A policy with federation-upstream then chooses the exchanges and queues that draw from it.",[{name:"uri",label:"Broker",hint:Rn}]),i=le()&&
e.length>0&&n(g,{children:[n(b,{onClick:r,children:"New upstream"}),n(b,{kind:"primary",onClick:s,children:"New shovel"})]});return n(A,{title:"Links",about:"Sh\
ovels and federation carry messages between brokers.",actions:i,children:[n(E,{title:"State",children:n(O,{from:t,children:a=>n(X,{columns:jo,rows:a,empty:n($,{
icon:"links",title:"No links yet"})})})}),le()&&n(E,{title:"Parameters",children:n(H,{address:"parameters",columns:Vo,empty:n($,{icon:"policies",title:"No shove\
ls, upstreams or push subscriptions"})})})]})}function zo({vhost:e,name:t}){T({title:`Reconnect ${t}?`,text:"Messages that are on their way may be sent twice.",
action:"Reconnect",submit:()=>P("DELETE",w`shovels/vhost/${e}/${t}/restart`).then(()=>`Reconnecting ${t}`)})}function Go({component:e,vhost:t,name:o}){T({title:`\
Delete ${o}?`,text:"Messages stop flowing through it.",action:"Delete",destroys:!0,submit:()=>P("DELETE",w`parameters/${e}/${t}/${o}`).then(()=>`Deleted ${o}`)})}function qn(){let[e,t]=D({}),o=be(null);J(()=>{document.title="Log in \xB7 Pillarbox",document.activeElement===document.body&&o.current?.focus()},[]);let s=r=>{
let i=new Ue(new FormData(r));t({busy:!0}),un(i.text("user"),i.text("password")).catch(a=>t({error:a.message}))};return n("main",{class:"login",children:n("form",
{class:"card",onSubmit:r=>(r.preventDefault(),e.busy||s(r.currentTarget)),children:[n("img",{src:"console/icon.svg",alt:""}),n("h1",{children:"Log in to Pillarb\
ox"}),n("p",{children:location.host}),n("label",{class:"field",children:["User",n("input",{ref:o,name:"user",autocomplete:"username",autocapitalize:"off",required:!0})]}),
n("label",{class:"field",children:["Password",n("input",{name:"password",type:"password",autocomplete:"current-password",required:!0})]}),e.error&&n(I,{tone:"ba\
d",title:e.error}),n("button",{class:"button primary","aria-busy":e.busy,children:"Log in"})]})})}var Wo=[[600,"10 min"],[3600,"1 hour"],[21600,"6 hours"],[86400,"1 day"]],Jo="queues?page=1&page_size=100&sort=oldest_message_age_ms&sort_reverse=true";function In(){
let[e,t]=D(600),o=M("overview",2),s=M(de()?"pillarbox/status":null,2).value,r=M(de()?`pillarbox/history?seconds=${e}`:null,2).value,i=M(Jo),a=(i.value?.items??[]).
filter(u=>u.messages_ready>0),l=a.filter(He),m=o.value&&`${o.value.cluster_name} \xB7 version ${o.value.product_version}`,h={series:r,span:e};return n(A,{title:"\
Overview",about:m&&m+(s?` \xB7 up ${oe(s.uptime_seconds)}`:""),actions:de()&&n(at,{label:"Span of the charts",options:Wo,value:e,onChange:t}),children:[n(O,{from:o,
children:({message_stats:u,queue_totals:p,object_totals:f})=>n(g,{children:[!o.error&&i.value&&n(Ko,{status:s,stuck:l}),n(it,{of:[["Published",$e(u.publish_details.
rate),"/s"],["Delivered",$e(u.deliver_get_details.rate),"/s"],["Ready",k(p.messages_ready)],["Queues",k(f.queues)],["Connections",k(f.connections)],["Consumers",
k(f.consumers)]]})]})}),de()&&n("div",{class:"columns",children:[n(ee,{title:"Rates",...h,format:ce,lines:[["published","Published"],["delivered","Delivered"],[
"acknowledged","Acknowledged"]]}),n(ee,{title:"Backlog",...h,format:$e,lines:[["ready","Ready"],["unacknowledged","Unacknowledged"]]})]}),n(E,{title:"Waiting lo\
ngest",actions:n("a",{href:"#/queues",children:"All queues"}),children:n(O,{from:i,children:()=>n(X,{columns:Pt(!1),rows:[...new Set([...l,...a])].slice(0,5),empty:n(
$,{icon:"good",title:"No message is waiting"})})})}),de()&&n("div",{class:"columns three",children:[n(ee,{title:"Latency",note:"time in a queue",...h,format:oe,
lines:[["wait_median","Median"],["wait_99","99th percentile"]]}),n(ee,{title:"Memory",note:s&&`limit ${U(s.memory.limit_bytes)}`,...h,format:U,lines:[["memory",
"Messages"],["resident","Process"]]}),n(ee,{title:"Disk",note:s&&`${U(s.store.disk_free_bytes)} free`,...h,format:U,lines:[["disk_used","Used"]]})]})]})}function Ko({
status:e,stuck:t}){if(e?.alarms.length){let r=i=>["memory","disk","store_failed"].includes(i)?"bad":"warn";return n(g,{children:e.alarms.map(({kind:i,detail:a})=>n(
I,{tone:r(i),title:`${G(i)} alarm${r(i)==="bad"?": producers are held up":""}.`,children:[G(a),"."]}))})}if(e&&!e.serving)return n(I,{tone:"warn",title:"Not ser\
ving clients.",children:"The broker is starting or stopping."});let o=e?.cluster&&Bt(e.cluster);if(o)return n(I,{tone:"warn",title:`${o}.`,children:n("a",{href:"\
#/group",children:"See the HA group"})});if(t.length>0){let r=t.slice(0,3).map(i=>i.name).join(", ")+(t.length>3?"\u2026":"");return n(I,{tone:"warn",title:`${z(
t.length,"queue")} ${t.length>1?"are":"is"} stuck.`,children:["Consumers are finishing nothing in ",r,"."]})}let s=e?.links.filter(r=>r.state==="down").length;return s?
n(I,{tone:"warn",title:`${z(s,"link")} down.`,children:n("a",{href:"#/links",children:"See why"})}):n(I,{tone:"good",title:"Healthy.",children:e?"No alarms, and\
 no queue is stuck.":"None of your queues is stuck."})}function Un(){let e=Y(),t=ot("administrator","policymaker"),o=r=>t&&n(g,{children:[n(b,{kind:"quiet",onClick:()=>Fn([r.vhost],r),children:"Edit"}),n(b,{kind:"qu\
iet",onClick:()=>Zo(r),children:"Delete"})]}),s=[{title:"Policy",sort:"name",cell:r=>n("span",{class:"name",children:r.name})},...Qe(e.length>1),{title:"Pattern",
cell:r=>n("code",{children:r.pattern})},{title:"Applies to",kind:"extra",cell:r=>r["apply-to"]},{title:"Definition",kind:"extra",cell:r=>n(re,{of:r.definition})},
{title:"Priority",sort:"priority",kind:"number extra",cell:r=>r.priority},{title:"Actions",kind:"buttons",cell:o}];return n(A,{title:"Policies",about:"Settings \
that reach queues and exchanges by name. The match with the highest priority applies.",actions:t&&n(b,{kind:"primary",disabled:!e.length,onClick:()=>Fn(e),children:"\
New policy"}),children:n(E,{children:n(H,{address:"policies",search:"policies",vhosts:e,columns:s,empty:n($,{icon:"policies",title:"No policies yet",children:"O\
ne can give many queues a length limit or a dead-letter exchange."})})})})}function Fn(e,t){T({title:t?`Edit ${t.name}`:"New policy",text:"It applies at once. A\
 limit on length or age discards the messages that are over it.",action:"Save",fields:[...t?[]:[{name:"name",label:"Name"}],he(e),{name:"pattern",label:"Pattern",
value:t?.pattern,hint:"A regular expression, such as ^orders\\."},{name:"apply-to",label:"Applies to",value:t?.["apply-to"],options:["queues","exchanges","all",
"classic_queues","quorum_queues"]},{name:"priority",label:"Priority",kind:"number",value:`${t?.priority??0}`},ae("definition","Definition",'Such as {"max-length\
": 10000, "dead-letter-exchange": "dead"}',t?.definition)],async submit({text:o,json:s}){let r={pattern:o("pattern"),"apply-to":o("apply-to"),priority:o("priori\
ty"),definition:s("definition")};return await P("PUT",w`policies/${o("vhost")}/${t?.name??o("name")}`,r),"Saved the policy"}})}function Zo({vhost:e,name:t}){T({
title:`Delete policy ${t}?`,text:"What it matches goes back to its own arguments, or to the next policy.",action:"Delete",destroys:!0,submit:()=>P("DELETE",w`policies/${e}/${t}`).
then(()=>`Deleted policy ${t}`)})}var Lt=25;function Ne(e){let t=e.properties.headers?.["x-death"];return Array.isArray(t)&&t[0]instanceof Object?t[0]:void 0}function Hn({queue:e}){let t=w`pillarbox/queues/${e.
vhost}/${e.name}`,[o,s]=D([]),[r,i]=D(0),[a,l]=D([]),[m,h]=D(),u=M(`${t}/messages?count=${Lt}&after=${o.at(-1)??""}&round=${r}`,0),p=u.value??[],f=p.find(d=>d.id===
m)??p[0],c=p.filter(d=>a.includes(d.id)),_=c.map(d=>d.id);J(()=>l([]),[o]);let N=(d,x,Q)=>P("POST",`${t}/${d}`,{ids:_,to:Q}).then(K=>jn(x,K)),y=z(_.length,"mess\
age"),C="Each goes to the back of the queue in which it last died.",S=n(g,{children:[n(b,{disabled:!c.length||!c.every(Ne),onClick:()=>T({title:`Replay ${y}?`,text:C,
action:"Replay",submit:()=>N("replay","Replayed")}),children:"Replay"}),n(b,{disabled:!c.length,onClick:()=>T({title:`Move ${y}`,fields:[{name:"to",label:"To qu\
eue"}],action:"Move",submit:({text:d})=>N("move","Moved",d("to"))}),children:"Move"}),n(b,{kind:"danger",disabled:!c.length,onClick:()=>T({title:`Delete ${y}?`,
text:"This cannot be undone.",action:"Delete",destroys:!0,submit:()=>N("delete","Deleted")}),children:"Delete"}),p.some(Ne)&&n(b,{kind:"primary",onClick:()=>T({
title:"Replay all dead letters?",text:`${e.name} holds ${z(e.messages_ready,"message")}. ${C}`,action:"Replay",submit:()=>es(t,e.messages_ready)}),children:"Rep\
lay all"})]});return n(E,{children:[n("div",{class:"toolbar",children:[n("label",{class:"check",children:[n("input",{type:"checkbox","aria-label":"Choose all on\
 this page",checked:c.length>0&&c.length===p.length,onChange:d=>l(d.currentTarget.checked?p.map(x=>x.id):[])}),c.length?`${c.length} chosen`:`${k(e.messages_ready)}\
 ready`]}),n(b,{kind:"quiet",onClick:()=>i(r+1),children:"Refresh"}),n("div",{class:"actions",children:S})]}),n(O,{from:u,children:()=>f?n("div",{class:"browser",
children:[n("ol",{"aria-label":"Messages",children:p.map((d,x)=>{let Q=o.length*Lt+x+1,K=v=>l(v?[..._,d.id]:_.filter(R=>R!==d.id));return n("li",{class:d===f?"o\
pen":"",children:[n("input",{type:"checkbox","aria-label":`Choose message ${Q}`,checked:_.includes(d.id),onChange:v=>K(v.currentTarget.checked)}),n("button",{type:"\
button","aria-pressed":d===f,onClick:()=>h(d.id),children:[n("span",{children:[n("span",{class:"faint",children:Q})," ",n("b",{children:d.routing_key||"(no key)"}),
d.redelivered&&n(B,{tone:"warn",children:"Redelivered"}),Ne(d)&&n(B,{tone:"bad",children:ne(Ne(d)?.reason)}),n("small",{children:oe(d.age_ms/1e3)})]}),n("samp",
{children:d.payload_encoding==="string"?d.payload.slice(0,120)||"(empty)":`${U(d.payload_bytes)} of binary`})]})]},d.id)})}),n(Yo,{message:f,save:()=>Xo(t,f,p[p.
indexOf(f)-1]?.id??o.at(-1))},f.id)]}):n($,{title:o.length?"No more messages":"No message is waiting",children:"Those that a consumer holds show here once it re\
turns them."})}),n("footer",{class:"toolbar",children:[n("span",{class:"faint",children:"Browsing consumes nothing, and keeps the order."}),n(b,{disabled:!o.length,
onClick:()=>s(o.slice(0,-1)),children:"Previous"}),n(b,{disabled:!f||o.length*Lt+p.length>=e.messages_ready,onClick:()=>s([...o,p.at(-1).id]),children:"Next"})]})]})}
function Qn({payload:e,payload_encoding:t}){return t==="string"?new TextEncoder().encode(e):Uint8Array.from(atob(e),o=>o.charCodeAt(0))}function Yo({message:e,save:t}){
let o=Qn(e),s=e.payload_encoding==="string"?hn(e.payload):null,[r,i]=D(s?"json":e.payload_encoding==="string"?"text":"hex"),{headers:a={},...l}=e.properties,m=u=>Object.
entries(u).map(([p,f])=>[p,ne(f)]),h=Ne(e);return n("article",{"aria-label":"Message",children:[n("div",{class:"actions",children:[n(at,{label:"Show the body as",
options:[["text","Text"],["json","JSON"],["hex","Hex"]],value:r,onChange:i}),n("span",{class:"faint",children:[o.length<e.payload_bytes&&`first ${U(o.length)} o\
f `,U(e.payload_bytes)]}),n(b,{kind:"quiet",onClick:t,children:"Download"})]}),n("pre",{class:r,tabIndex:0,"aria-label":"Body",children:r==="hex"?pn(o):r==="tex\
t"?new TextDecoder().decode(o):s??n("span",{class:"faint",children:"This is not valid JSON."})}),n("h3",{children:"Delivery"}),n(se,{of:[["exchange",ge(e.exchange)],
["routing key",e.routing_key],...h?m({"died in":`${ne(h.queue)} (${ne(h.reason)}, ${ne(h.count)}\xD7)`}):[],...m(l)]}),Object.keys(a).length>0&&n(g,{children:[n(
"h3",{children:"Headers"}),n(se,{of:m(a)})]})]})}async function Xo(e,t,o=""){let s=await ye(`${e}/messages?count=1&after=${o}&truncate=${t.payload_bytes}`).catch(
()=>[]);s[0]?.id===t.id?Pe("message.bin",Qn(s[0])):Ee("The queue has changed: refresh, and try again")}function jn(e,t){let o=`${e} ${z(t.done,"message")}${t.gone?
`; ${k(t.gone)} had already left the queue`:""}`;if(t.problems.length)throw new Error(`${o}. ${k(t.problems.length)} stayed: ${t.problems[0]}`);return o}async function es(e,t){
let o={done:0,gone:0,problems:[]};for(let[s,r]=[0,""];s<t;){let i=await ye(`${e}/messages?count=${Math.min(100,t-s)}&truncate=0&after=${r}`);if(i.length===0)break;
let a=await ye(`${e}/replay`,{ids:i.filter(Ne).map(l=>l.id)});[o.done,o.gone,s,r]=[o.done+a.done,o.gone+a.gone,s+i.length,i.at(-1).id],o.problems.push(...a.problems)}
return wt(),jn("Replayed",o)}var ts=[["","Summary"],["messages","Messages"],["bindings","Bindings"]];function Vn({vhost:e,name:t,tab:o=""}){let s=w`queues/${e}/${t}`,r=M(s,2),i=r.value,a=i&&
n(g,{children:[n(St,{queue:i}),n(fe,{of:{[`vhost ${e}`]:!0,durable:i.durable,exclusive:i.exclusive,"auto-delete":i.auto_delete}})]});return n(A,{title:t,parent:"\
Queues",about:a,actions:i&&n(g,{children:[n(b,{onClick:()=>Nt(e,"",t),children:"Publish"}),n(b,{kind:"danger",onClick:()=>ss(i),children:"Purge"}),n(b,{kind:"da\
nger",onClick:()=>rs(i),children:"Delete queue"})]}),children:n(O,{from:r,children:m=>n(g,{children:[He(m)&&n(ns,{queue:m}),n("nav",{class:"tabs","aria-label":"\
Queue",children:ts.map(([h,u])=>n("a",{href:`#/${s}/${h}`,"aria-current":h===o?"page":void 0,children:u}))}),o==="messages"?n(Hn,{queue:m}):o==="bindings"?n(je,
{title:"Bindings",vhost:e,address:`${s}/bindings`,queue:t}):n(os,{queue:m,address:s})]})})})}function ns({queue:e}){let t=e.message_stats.redeliver_details.rate;
return t>0?n(I,{tone:"warn",title:"Messages keep coming back.",children:["Consumers take ",ce(t)," and return them all. The first in the queue is the likely cau\
se."]}):n(I,{tone:"warn",title:"Consumers have stopped acknowledging.",children:["They hold ",z(e.messages_unacknowledged,"message"),". Close their connections \
to bring those back to the front."]})}function os({queue:e,address:t}){let o=M(`pillarbox/history/${t}`).value,s=e.oldest_message_age_ms,r=Object.entries(e.discarded).
filter(([,i])=>i>0);return n(g,{children:[n(it,{of:[["Ready",k(e.messages_ready)],["Unacknowledged",k(e.messages_unacknowledged)],["Oldest message",s===null?"\u2014":
oe(s/1e3)],["Size",U(e.message_bytes_ready)],["Consumers",k(e.consumers)],["Dead-lettered",k(e.dead_lettered)]]}),n("div",{class:"columns",children:[n(ee,{title:"\
Rates",series:o,span:1800,format:ce,lines:[["published","In"],["delivered","Delivered"],["acknowledged","Acknowledged"]]}),n(ee,{title:"Backlog",series:o,span:1800,
format:$e,lines:[["ready","Ready"],["unacknowledged","Unacknowledged"]]})]}),n(E,{title:"Consumers",children:n(X,{columns:Mt,rows:e.consumer_details?.slice(0,100)??
[],empty:n($,{icon:"consumers",title:"Nobody is consuming"})})}),n(E,{title:"Settings",children:n(se,{of:[["Type",e.type],["Arguments",n(re,{of:e.arguments})],[
"Policy",e.policy&&n(g,{children:[e.policy," ",n(re,{of:e.effective_policy_definition??{}})]})],["Memory",U(e.memory)],["Discarded",r.map(([i,a])=>`${G(i)}: ${k(
a)}`).join(" \xB7 ")||null]]})})]})}function ss({vhost:e,name:t,messages_ready:o}){T({title:`Purge ${t}?`,text:`This discards every ready message, of which ther\
e are ${k(o)} now. It cannot be undone.`,action:"Purge",destroys:!0,submit:()=>P("DELETE",w`queues/${e}/${t}/contents`).then(()=>`Purged ${t}`)})}function rs({vhost:e,
name:t,messages:o}){T({title:`Delete ${t}?`,text:`The queue goes with its ${z(o,"message")} and its bindings, and its consumers are cancelled. It cannot be undo\
ne.`,action:"Delete",destroys:!0,async submit(){return await P("DELETE",w`queues/${e}/${t}`),location.hash="#/queues",`Deleted queue ${t}`}})}var[mt,Be]=[176,44],[is,Dt,dt]=[416,58,24];function zn(e){let t=new Map,o=(p,f)=>{let c=`${f} ${p}`;return t.get(c)??t.set(c,{name:p,isQueue:f,x:0,y:0}).get(c)},
s=[];for(let p of e.toSorted((f,c)=>f.from.localeCompare(c.from)||f.to.localeCompare(c.to))){let[f,c]=[o(p.from,!1),o(p.to,p.toQueue)];s.some(_=>_.from===f&&_.to===
c)||s.push({from:f,to:c,labels:[]}),p.label&&s.find(_=>_.from===f&&_.to===c)?.labels.push(p.label)}let r=[...t.values()],i=new Set,a=dt,l=(p,f)=>{let c=s.filter(
_=>_.from===p&&_.to!==p&&!i.has(_.to)).map(_=>_.to);[p,...c].forEach(_=>i.add(_)),c.forEach(_=>l(_,f+1)),p.x=dt+f*is,p.y=c.length?(c[0].y+c.at(-1).y)/2:(a+=Dt)-
Dt},m=r.filter(p=>!s.some(f=>f.to===p)),h=p=>pt([p],s,"from","to").size,u=m.map(p=>({root:p,size:h(p)})).sort((p,f)=>f.size-p.size);for(let p of[...u.map(({root:f})=>f),
...r.filter(f=>!f.isQueue)])i.has(p)||(l(p,0),a+=dt);return r.sort((p,f)=>p.y-f.y||p.x-f.x),{nodes:r,edges:s,width:Math.max(...r.map(({x:p})=>p))+mt+dt,height:a-
(Dt-Be)}}function pt(e,t,o,s){let r=new Set(e);for(let i of r)t.forEach(a=>a[o]===i&&r.add(a[s]));return r}var Wn=500,Rt=`page=1&page_size=${Wn}`;function Jn({firstVhost:e,firstExchange:t}){let o=Y(),[s,r]=D(e),i=s??o[0],a=o.map(l=>[l,l]);return n(A,{title:"Routing",
about:"Type a key to see which queues a message would reach. Nothing is sent.",actions:o.length>1&&n(Ie,{label:"Vhost",options:a,value:i??"",onChange:r}),children:i!==
void 0&&n(as,{vhost:i,first:i===e?t:void 0},i)})}function as({vhost:e,first:t}){let o=M(w`exchanges/${e}?`+`${Rt}&sort=bindings&sort_reverse=true`,10).value?.items??
[],[s,r]=D(t),[i,a]=D(),[l,m]=D(""),h=s??o[0]?.name,u=M(w`bindings/${e}?`+`${Rt}&declared=true`,10),p=h===""||(u.value?.total_count??0)>Wn,f=M(p&&h!==void 0?`${Te(
e,h)}/bindings/source?${Rt}`:null,10),{reached:c,problem:_}=ls(e,h,qe(i),qe(l)),N=o.map(y=>[y.name,ge(y.name)]).sort();return n(E,{children:[n("div",{class:"too\
lbar",children:[n(Ie,{label:"Exchange",options:N,value:h??"",onChange:r}),n("input",{type:"search",class:"grow","aria-label":"Routing key",placeholder:"Routing \
key, such as orders.eu.created",spellcheck:!1,autocapitalize:"off",value:i??"",onInput:y=>a(y.currentTarget.value)}),n("input",{type:"text",class:"grow","aria-l\
abel":"Headers",placeholder:'Headers, such as {"region": "eu"}',spellcheck:!1,value:l,onInput:y=>m(y.currentTarget.value)})]}),n("p",{class:"verdict","aria-live":"\
polite",children:[_??(c?c.length?`Reaches ${z(c.length,"queue")}:`:"Reaches no queue.":"Choose an exchange, and type a key."),c?.slice(0,30).map(y=>n(g,{children:[
" ",n(ve,{vhost:e,name:y})]}))]}),n(O,{from:p?f:u,children:({items:y,total_count:C})=>y.length===0?n($,{icon:"routing",title:"No bindings yet",children:"Bind a \
queue to an exchange, and it shows here."}):n(g,{children:[n(cs,{vhost:e,bindings:y,exchanges:o,source:h,reached:c,pick:r}),p&&n("footer",{class:"toolbar faint",
children:["This exchange alone: ",k(y.length)," of its ",z(C,"binding"),"."]})]})})]})}function ls(e,t,o,s){let[r,i]=[];try{r=Et(s,"headers")}catch(u){i=u.message}
let l=r&&t!==void 0&&(o!==void 0||s!=="")?w`pillarbox/route/${e}/${t||"amq.default"}`:null,{value:m,error:h}=M(l,10,{routing_key:o??"",headers:r});return{reached:m?.
queues,problem:i??h?.message}}var Gn=(e,t)=>e.length>t?`${e.slice(0,t-1)}\u2026`:e;function cs({vhost:e,bindings:t,exchanges:o,source:s,reached:r,pick:i}){let a=({
routing_key:d,arguments:x})=>[d,...Object.entries(x).map(([Q,K])=>`${Q}=${ne(K)}`)].filter(Boolean).join(" "),l=o.filter(d=>typeof d.arguments["alternate-exchan\
ge"]=="string"),{nodes:m,edges:h,width:u,height:p}=zn([...t.map(d=>({from:d.source,to:d.destination,toQueue:d.destination_type==="queue",label:a(d)})),...l.map(
d=>({from:d.name,to:ne(d.arguments["alternate-exchange"]),toQueue:!1,label:"otherwise"}))]),f=m.filter(d=>d.isQueue&&r?.includes(d.name)),c=pt(m.filter(d=>!d.isQueue&&
d.name===s),h,"from","to"),_=pt(f,h,"to","from"),N=d=>f.includes(d)||c.has(d)&&_.has(d),y=d=>d?"lit":r?"dim":"",C=({from:d,to:x,labels:Q})=>{let[K,v,R,F]=[d.x+mt,
d.y+Be/2,x.x,x.y+Be/2],Z=K+56,ie=h.filter(V=>V.to===x&&V.labels.length).findIndex(V=>V.from===d);return n("g",{class:`edge ${y(N(d)&&N(x))}`,children:[n("title",
{children:Q.join(`
`)}),n("path",{d:`M${K} ${v}C${Z} ${v} ${Z-20} ${F} ${Z+36} ${F}H${R}m-6 -4l6 4-6 4`}),ie<2&&n("text",{x:R-14,y:F+(ie>0?16:-7),"text-anchor":"end",children:Gn(Q.
join(", "),20)})]})},S=d=>n("a",{class:`node ${y(N(d))} ${!d.isQueue&&d.name===s?"source":""}`,href:d.isQueue?w`#/queues/${e}/${d.name}`:"#/routing",onClick:x=>d.
isQueue||(x.preventDefault(),i(d.name)),children:[n("title",{children:ge(d.name)}),n("rect",{x:d.x,y:d.y,width:mt,height:Be,rx:d.isQueue?6:Be/2}),n("text",{x:d.
x+18,y:d.y+19,children:Gn(ge(d.name),20)}),n("text",{x:d.x+18,y:d.y+34,class:"kind",children:d.isQueue?"queue":`${o.find(x=>x.name===d.name)?.type??""} exchange`})]});
return n("div",{class:"scroll graph",children:n("svg",{width:u,height:p,role:"group","aria-label":"Exchanges, bindings and queues",children:[h.toSorted((d,x)=>+N(
d.to)-+N(x.to)).map(C),m.map(S)]})})}var us=[{title:"Address",cell:e=>n("code",{children:e.address})},{title:"Role",cell:e=>e.role},{title:"Transport",cell:e=>e.tls?n(B,{tone:"good",children:"TLS"}):
n(B,{tone:"warn",children:e.sctp?"SCTP, unencrypted":"Unencrypted"})},{title:"Connections",kind:"number extra",cell:e=>k(e.connections)},{title:"Refused",kind:"\
number extra",cell:e=>k(e.refused)}];function Kn(){let e=M("pillarbox/status"),t=M("pillarbox/system",60),o=t.value&&le()&&n(g,{children:[n(b,{onClick:ms,children:"\
Roll back"}),n(b,{kind:"primary",onClick:ds,children:"Install an update"})]});return n(A,{title:"System",about:e.value&&`Pillarbox ${e.value.version} \xB7 up ${oe(
e.value.uptime_seconds)}`,actions:le()&&n(g,{children:[n(b,{onClick:ps,children:"Export definitions"}),n(b,{onClick:hs,children:"Import definitions"})]}),children:[
t.value?.status.notices.map(s=>n(I,{tone:"warn",title:s})),n(E,{title:"Appliance",actions:o,children:t.error?.word==="no_appliance"?n($,{icon:"system",title:"Th\
is is not an appliance",children:"Update it the way that it was installed, such as with the package manager."}):n(O,{from:t,children:({status:s})=>n(se,{of:[["N\
ame",s.hostname],["Version",n(g,{children:[s.version," ",s.on_trial&&n(B,{tone:"warn",children:"On trial"})]})],["System",`Slot ${s.slot}, root ${s.root_hash.slice(
0,12)}`],["Addresses",Object.entries(s.addresses).map(([r,i])=>`${r}: ${i.join(" ")}`).join(" \xB7 ")],["SSH key",s.ssh_fingerprint]]})})}),n(E,{title:"Client p\
orts",children:n(O,{from:e,children:({listeners:s})=>n(X,{columns:us,rows:s,empty:n($,{title:"No ports are open"})})})})]})}var Zn=e=>e.notes.join(" ");function ds(){
T({title:"Install an update",text:"The signature is checked, the idle slot is written, and the appliance reboots, which cuts off every client. If the new versio\
n does not come up healthy, this one comes back.",action:"Install and reboot",destroys:!0,fields:[{name:"bundle",label:"A pillarbox.update file",kind:"file"}],submit:({
file:e})=>P("POST","pillarbox/system/update",e("bundle")).then(Zn)})}function ms(){T({title:"Roll back?",text:"The appliance reboots into the version before the\
 last update, which cuts off every client.",action:"Roll back and reboot",destroys:!0,submit:()=>P("POST","pillarbox/system/rollback").then(Zn)})}function ps(){
ln("definitions").then(e=>Pe("definitions.json",e),e=>Ee(e.message))}function hs(){T({title:"Import definitions",text:"The file applies whole or not at all. It \
replaces the users, permissions and policies that it names.",action:"Import",fields:[{name:"file",label:"An export of Pillarbox or RabbitMQ",kind:"file"}],submit:({
file:e})=>P("POST","definitions",e("file")).then(()=>"Imported the definitions")})}var Xn="With commas: administrator, monitoring, policymaker or management. Applications need none.",eo=e=>e.tags.length?n(fe,{of:Object.fromEntries(e.tags.map(t=>[
t,!0]))}):n(q,{});function to(){let e=M("permissions").value??[],t=r=>e.filter(i=>i.user===r.name).map(i=>i.vhost).join(", ");return n(A,{title:"Users",actions:n(
b,{kind:"primary",onClick:()=>T({title:"New user",action:"Create user",fields:[{name:"name",label:"Name"},{name:"password",label:"Password",kind:"password",optional:!0,
hint:"With none, the user logs in by certificate only."},{name:"tags",label:"Tags",optional:!0,hint:Xn}],async submit({text:r}){let i=w`users/${r("name")}`;if(await ye(
i).catch(()=>null))throw new Error(`There is already a user named ${r("name")}`);return await P("PUT",i,{password:r("password"),tags:r("tags")}),location.hash=`\
#/${i}`,`Created user ${r("name")}`}}),children:"New user"}),children:n(E,{children:n(H,{address:"users",search:"users",columns:[{title:"User",sort:"name",cell:({
name:r})=>n("a",{class:"name",href:w`#/users/${r}`,children:r})},{title:"Tags",cell:eo},{title:"Vhosts",kind:"extra",cell:r=>t(r)||n(q,{})},{title:"Logs in with",
kind:"extra",cell:r=>r.has_password?"Password or certificate":"Certificate only"}],empty:n($,{title:"No users"})})})})}function no({name:e}){let t=w`users/${e}`,
o=M(t),s=l=>T({title:`Edit ${e}`,action:"Save",fields:[{name:"tags",label:"Tags",optional:!0,hint:Xn,value:l.tags.join(", ")},{name:"password",label:"New passwo\
rd",kind:"password",optional:!0,hint:"Leave it empty to keep the old one."}],submit:({text:m})=>P("PUT",t,{tags:m("tags"),password:m("password")||void 0}).then(
()=>`Saved ${e}`)}),r=()=>T({title:`Delete ${e}?`,text:`The user's connections are closed at once.${e===nt()?.user?" This is you: you will be logged out.":""}`,
action:"Delete",destroys:!0,async submit(){return await P("DELETE",t),location.hash="#/users",`Deleted user ${e}`}}),i=o.value,a=i&&n(g,{children:[n(b,{onClick:()=>s(
i),children:"Edit"}),n(b,{kind:"danger",onClick:r,children:"Delete user"})]});return n(A,{title:e,parent:"Users",about:i?.tags.length?eo(i):null,actions:a,children:n(
O,{from:o,children:()=>n(g,{children:[n(Yn,{user:e,isTopic:!1}),n(Yn,{user:e,isTopic:!0})]})})})}function Yn({user:e,isTopic:t}){let o=Y(),[s,r]=t?["topic-permi\
ssions","topic permission"]:["permissions","permission"],i=[t?"exchange":"configure","write","read"],a=u=>T({title:`Set a ${r}`,text:`Patterns are regular expre\
ssions for ${t?"routing keys":"the names of queues and exchanges"}. An empty one allows nothing.`,action:"Save",fields:[he(u?[u.vhost]:o),...i.map(p=>({name:p,label:G(
p),optional:p!=="exchange",value:u?.[p]??(p==="exchange"?"amq.topic":".*")}))],async submit({text:p}){return await P("PUT",w`${s}/${p("vhost")}/${e}`,Object.fromEntries(
i.map(f=>[f,p(f)]))),`Saved the ${r}`}}),l=({vhost:u,exchange:p})=>T({title:`Remove this ${r}?`,text:t?`${e} may then use any key on ${p}.`:`${e} is cut off fro\
m vhost ${u} at once.`,action:"Remove",destroys:!0,submit:()=>P("DELETE",w`${s}/${u}/${e}`+(t?w`/${p}`:"")).then(()=>`Removed the ${r}`)}),m=[{title:"Vhost",cell:u=>u.
vhost},...i.map(u=>({title:G(u),cell:p=>p[u]?n("code",{children:p[u]}):n(q,{})})),{title:"Actions",kind:"buttons",cell:u=>n(g,{children:[n(b,{kind:"quiet",onClick:()=>a(
u),children:"Edit"}),n(b,{kind:"quiet",onClick:()=>l(u),children:"Remove"})]})}],h=t?"Any routing key is allowed":"This user cannot connect to any vhost yet";return n(
E,{title:G(`${r}s`),actions:n(b,{disabled:!o.length,onClick:()=>a(),children:["Add ",r]}),children:n(H,{address:w`users/${e}/${s}`,columns:m,empty:n($,{icon:"ce\
rtificates",title:h})})})}var fs=[{title:"Vhost",sort:"name",cell:e=>n("span",{class:"name",children:e.name})},{title:"Description",kind:"extra",cell:e=>e.description||n(q,{})},{title:"M\
essages",sort:"messages",kind:"number",cell:e=>k(e.messages)},{title:"In",kind:"number extra",cell:e=>ue(e.message_stats.publish_details)},{title:"Out",kind:"nu\
mber extra",cell:e=>ue(e.message_stats.deliver_get_details)},{title:"Actions",kind:"buttons",cell:e=>n(b,{kind:"quiet",onClick:()=>_s(e),children:"Delete"})}];function oo(){
return n(A,{title:"Vhosts",about:"Each has its own queues, exchanges and permissions.",actions:n(b,{kind:"primary",onClick:gs,children:"New vhost"}),children:n(
E,{children:n(H,{address:"vhosts",search:"vhosts",columns:fs,empty:n($,{icon:"vhosts",title:"No vhosts"})})})})}function gs(){T({title:"New vhost",action:"Creat\
e vhost",fields:[{name:"name",label:"Name"},{name:"description",label:"Description",optional:!0}],submit:({text:e})=>P("PUT",w`vhosts/${e("name")}`,{description:e(
"description")}).then(()=>`Created vhost ${e("name")}`)})}function _s({name:e,messages:t}){T({title:`Delete vhost ${e}?`,text:`All its queues, exchanges and pol\
icies go, with ${z(t,"message")}. It cannot be undone.`,fields:[{name:"name",label:"Type its name to go ahead"}],action:"Delete",destroys:!0,async submit({text:o}){
if(o("name")!==e)throw new Error("That is not its name");return await P("DELETE",w`vhosts/${e}`),`Deleted vhost ${e}`}})}var so=[{name:"overview",title:"Overview",page:()=>n(In,{})},{name:"queues",title:"Queues",heading:"Messaging",page:(e,t,o)=>t?n(Vn,{vhost:e,name:t,tab:o}):n(Cn,
{})},{name:"exchanges",title:"Exchanges",page:(e,t)=>t?n(Ln,{vhost:e,name:t}):n(Bn,{})},{name:"routing",title:"Routing",page:(e,t)=>n(Jn,{firstVhost:e,firstExchange:t})},
{name:"connections",title:"Connections",page:e=>e?n(Sn,{name:e}):n(Tn,{})},{name:"consumers",title:"Consumers",page:()=>n(En,{})},{name:"policies",title:"Polici\
es",heading:"Administration",page:()=>n(Un,{})},{name:"users",title:"Users",allowed:le,page:e=>e?n(no,{name:e}):n(to,{})},{name:"vhosts",title:"Vhosts",allowed:le,
page:()=>n(oo,{})},{name:"certificates",title:"Certificates",allowed:le,page:()=>n(bn,{})},{name:"links",title:"Links",allowed:de,page:()=>n(On,{})},{name:"grou\
p",title:"HA group",allowed:de,page:()=>n(Dn,{})},{name:"system",title:"System",allowed:de,page:()=>n(Kn,{})}];function bs(){try{return(location.hash.slice(2)||
"overview").split("/").map(decodeURIComponent)}catch{return[]}}function ys(){let e=document.documentElement.dataset,t=e.theme?e.theme==="dark":matchMedia("(pref\
ers-color-scheme: dark)").matches;localStorage.setItem("theme",e.theme=t?"light":"dark")}function vs({user:e}){rt(window,"hashchange");let[t,...o]=bs(),s=JSON.stringify(
[t,...o.slice(0,2)]),[r,i]=D(!1),a=be(null),l=M("whoami").error;J(()=>{i(!1),a.current?.focus({preventScroll:!0}),scrollTo(0,0)},[s]);let m=so.find(h=>h.name===
t);return n(g,{children:[n("aside",{class:r?"open":"",children:[n("header",{children:[n("a",{class:"brand",href:"#/overview",children:[n("img",{src:"console/ico\
n.svg",alt:""}),"Pillarbox"]}),n("button",{type:"button",class:"bare menu","aria-label":"Menu","aria-expanded":r,onClick:()=>i(!r),children:n(me,{name:"menu"})})]}),
n("nav",{"aria-label":"Sections",children:so.filter(h=>h.allowed?.()??!0).map(h=>n(g,{children:[h.heading&&n("p",{children:h.heading}),n("a",{href:`#/${h.name}`,
"aria-current":h===m?"page":void 0,onClick:()=>i(!1),children:[n(me,{name:h.name}),h.title]})]}))}),n("footer",{children:[n("span",{children:e}),n("button",{type:"\
button",class:"bare","aria-label":"Switch theme",title:"Switch theme",onClick:ys,children:n(me,{name:"theme"})}),n("button",{type:"button",class:"bare","aria-la\
bel":"Log out",title:"Log out",onClick:()=>dn().catch(h=>Ee(h.message)),children:n(me,{name:"leave"})})]})]}),n("main",{ref:a,tabIndex:-1,children:[l&&n(I,{tone:"\
bad",title:`${l.message}.`,children:"What you see may be out of date. Trying again\u2026"}),m?m.page(...o):n($,{icon:"search",title:"There is no such page"})]},
s),n(gn,{})]})}function ks(){let e=nt();Wt(e?n(vs,{user:e.user}):n(qn,{}),document.body)}addEventListener("keydown",e=>{e.key!=="/"||e.target.closest("input, te\
xtarea, select, dialog")||(e.preventDefault(),document.querySelector("input[type=search]")?.focus())});document.documentElement.dataset.theme=localStorage.getItem(
"theme")??"";we.addEventListener("session",ks);cn();
