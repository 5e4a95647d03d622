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
var A,Ft,lo,be,_t,Ze,Ut,Ge,Ht,yt,bt,co,Le=Symbol.for("pv"),Ye={},Xe=[],uo=/^m(i|n|o|s|text|space)$/,Qt=Array.isArray,jt=Xe.slice,Ce=Object.assign;function xe(e){
e&&e.parentNode&&e.remove()}function We(e,t,o,s,r){var i={type:e,props:t,key:o,ref:s,__k:null,__:null,__b:0,__e:null,__c:null,constructor:Le,__v:r||++Ft,__i:-1,__u:0};return!r&&A.vnode&&A.
vnode(i),i}function _(e){return e.children}function Je(e,t){this.props=e,this.context=t,this.__g=0}function we(e,t){if(t!=null){for(var o;t<e.__k.length;t++)if((o=e.__k[t])&&
o.__e)return o.__e;if(typeof e.type!="function"||e.props.__P)return null}return e.__&&we(e.__,e.__i+1)}function qt(e){(8&e.__g||(e.__g|=8,be.push(e),Ze++))&&_t==
A.debounceRendering||((_t=A.debounceRendering)||queueMicrotask)(Vt)}function Vt(){try{for(var e,t,o,s,r,i,a,l=1;be.length;)if(A.__k&&A.__k(),be.length>l&&be.sort(
Ut),e=be.shift(),l=be.length,e&&8&e.__g&&(r=e.__P)&&(s=(t=e.__v).__e,i=[],a=[],(o=Ce({constructor:Le},t)).__v=t.__v+1,A.vnode&&A.vnode(o),vt(r,o,t,e.__n,r.namespaceURI,
32&t.__u?[s]:null,i,s||we(t),32&t.__u,a),o.__v=t.__v,o.__.__k[o.__i]=o,Jt(i,o,a),t.__=t.__e=null,o.__e!=s))for(;(o=o.__)&&o.__c&&!o.props.__P;)o.__e=null,o.__k.
some(function(m){return m&&(o.__e=m.__e)})}finally{(Ze=be.length)&&(_t||queueMicrotask)(Vt)}}function zt(e,t,o,s,r,i,a,l,m,p,u){var d,h,c,g,S,b,k,E=s.__k||Xe;for(Qt(
t)||(t=[t]),m=mo(o,t,E,m,b=t.length),d=0;d<b;d++)(c=o.__k[d])!=null&&(h=~c.__i&&E[c.__i]||Ye,c.__i=d,k=vt(e,c,h,r,i,a,l,m,p,u),g=c.__e,(h.ref!=c.ref||8&h.__u)&&
(h.ref&&kt(h.ref,null,c,h),c.ref&&u.push(c.ref,c.__c||g,c)),S=S||g,!(4&c.__u)||c.__v&&m&&m==h.__e&&typeof c.type=="function"?typeof c.type=="function"&&k!==void 0?
m=k:g&&(m=g.nextSibling):m=Gt(c,m,e,!h.__v),h.__&&(h.__=h.__e=null),c.__u&=-21);return o.__e=S,m}function mo(e,t,o,s,r){var i,a,l,m,p,u,d,h,c,g=o.length,S=g,b=0,
k=0,E=e.__k=Array(r);for(i=0;i<r;i++)(a=t[i])!=null&&typeof a!="boolean"&&typeof a!="function"?(typeof a!="object"||a.constructor===String?a=E[i]=We(null,a):Qt(
a)?a=E[i]=We(_,{children:a}):a.constructor===Le&&a.__b?a=E[i]=We(a.type,a.props,a.key,a.ref,a.__v):E[i]=a,m=i+b,a.__=e,a.__b=e.__b+1,l=null,~(p=a.__i=po(a,o,m,S))&&
(S--,(l=o[p])&&(l.__u|=2)),l&&l.__v?(a.__u|=16,p==m-1?b--:p==m+1?b++:p!=m&&(p>m?b--:b++,k=1)):(~p||(r>g?b--:r<g&&b++),typeof a.type!="function"&&(a.__u|=4))):E[i]=
null;if(k){for(u=[],d=[],i=0;i<r;i++)if((a=E[i])&&16&a.__u){for(b=0,h=u.length;b<h;)u[c=b+h>>1]<a.__i?b=c+1:h=c;u[b]=a.__i,d[i]=b+1}for(b=u.length;i--;)d[i]&&(d[i]==
b?b--:E[i].__u|=4)}if(S)for(i=0;i<g;i++)!(l=o[i])||2&l.__u||(l.__e==s&&(s=we(l)),xt(l,l));return s}function Gt(e,t,o,s){var r,i,a,l,m;if(typeof e.type=="functio\
n"){if(e.props.__P)return t;if(r=e.__k)for(i=0;i<r.length;i++)(a=r[i])&&(a.__=e,t=Gt(a,t,o,!1));return t}for(t&&!t.parentNode&&(t=we(e))&&!t.parentNode&&(t=null),
l=e.__e,m=t;m&&m.nodeType==8;)m=m.nextSibling;for(l!=m&&(!s&&o.moveBefore&&l.parentNode?o.moveBefore(l,t):o.insertBefore(l,t||null)),t=l;(t=t&&t.nextSibling)&&t.
nodeType==8&&!t.data.startsWith("$s"););return t}function po(e,t,o,s){var r,i=e.key,a=e.type,l=t[o],m=l&&!(2&l.__u);if(l===null&&i==null||m&&i==l.key&&a==l.type)return o;if(s>(m?1:0)){for(r=o-1;r>=0;r--)if((l=
t[r])&&!(2&l.__u)&&i==l.key&&a==l.type)return r;for(r=o+1;r<t.length;r++)if((l=t[r])&&!(2&l.__u)&&i==l.key&&a==l.type)return r}return-1}function It(e,t,o){o==null&&
(o=""),t[0]=="-"?e.setProperty(t,o):e[t]=o}function ze(e,t,o,s,r){var i,a;if(t=="style")if(typeof o=="string")e.style.cssText=o;else{if(typeof s=="string"&&(e.style.
cssText=s=""),s)for(t in s)o&&t in o||It(e.style,t);if(o)for(t in o)s&&o[t]===s[t]||It(e.style,t,o[t])}else if(t[0]=="o"&&t[1]=="n")typeof o!="function"&&(o=null),
(e.__e||(e.__e={}))[t]=o,o&&typeof s=="function"||(a=bt[t]||(bt[t]=ho(t)),(e.__a||(e.__a={}))[t]=yt,i=t!=(t=t.replace(Ht,"$1")),(t=t.slice(2))[0]<"a"&&(t=t.toLowerCase()),
o?e.addEventListener(t,a,i):e.removeEventListener(t,a,i));else{if(r=="http://www.w3.org/2000/svg")t=t.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if(t!=
"width"&&t!="height"&&t!="href"&&t!="list"&&t!="form"&&t!="tabIndex"&&t!="download"&&t!="rowSpan"&&t!="colSpan"&&t!="role"&&t!="popover"&&t in e)try{return void(e[t]=
o??"")}catch{}if(typeof o=="function")return;o==null||o===!1&&t[4]!="-"?e.removeAttribute(t):e.setAttribute(t,t=="popover"&&o==1?"":o)}}function ho(e){return function(t){
var o=this.__e;if(o){if(o=o[e],t[Ge]==null)t[Ge]=yt++;else if(t[Ge]<this.__a[e])return;return o(A.event?A.event(t):t)}}}function vt(e,t,o,s,r,i,a,l,m,p){var u,d,
h,c,g,S,b,k,E,f,w,W,M,v,D,I,j,K,z=t.type;if(t.constructor!==Le)return null;128&o.__u&&(m=32&o.__u,u=o.__c.__z)&&(t.__u|=m,d=i=[],u.nodeType==8?l=Ke(u,i):i.push(
u),l=i[0]||l),(u=A.__b)&&u(t);e:if(typeof z=="function"){h=a.length;try{if(k=t.props,E=(u=z.prototype)&&u.render,f=(u=z.contextType)&&s[u.__c],w=u?f?f.props.value:
u.__:s,(c=o.__c)?(t.__c=c,2&c.__g&&(c.__g|=1)):(E?t.__c=c=new z(k,w):(t.__c=c=new Je(k,w),c.constructor=z,c.render=go),f&&f.sub(c),c.state||(c.state={}),c.__n=s,
c.__g|=8,c.__h=[],c.__k=[]),E&&(c.__s||(c.__s=c.state),z.getDerivedStateFromProps&&(c.__s==c.state&&(c.__s=Ce({},c.__s)),Ce(c.__s,z.getDerivedStateFromProps(k,c.
__s)))),g=c.props,S=c.state,c.__v=t,o.__c){if(k!==g&&E&&!z.getDerivedStateFromProps&&c.componentWillReceiveProps&&c.componentWillReceiveProps(k,w),t.__v==o.__v&&
!(8&c.__g)||!(4&c.__g)&&c.shouldComponentUpdate&&c.shouldComponentUpdate(k,c.__s,w)===!1){t.__v!=o.__v&&(c.props=k,c.state=c.__s,c.__g&=-9),t.__e=o.__e,t.__k=o.
__k,t.__k.some(function(J){J&&(J.__=t)}),Xe.push.apply(c.__h,c.__k),c.__k=[],c.__h.length&&a.push(c),l=we(o);break e}c.componentWillUpdate&&c.componentWillUpdate(
k,c.__s,w),E&&c.componentDidUpdate&&c.__h.push(function(){c.componentDidUpdate(g,S,b)})}else E&&!z.getDerivedStateFromProps&&c.componentWillMount&&c.componentWillMount(),
E&&c.componentDidMount&&c.__h.push(c.componentDidMount);c.context=w,c.props=k,c.__P=e,c.__g&=-5,W=A.__r,M=E?1:25;do c.__g&=-9,W&&W(t),u=c.render(c.props,c.state=
c.__s,c.context);while(8&c.__g&&--M);E&&(Xe.push.apply(c.__h,c.__k),c.__k=[]),c.state=c.__s,c.getChildContext&&(s=Ce({},s,c.getChildContext())),E&&o.__c&&c.getSnapshotBeforeUpdate&&
(b=c.getSnapshotBeforeUpdate(g,S)),v=u&&u.type===_&&u.key==null?u.props.children:u,k.__P&&(u=l,r=(e=k.__P).namespaceURI,m=i=null,o.props&&o.props.__P!=e&&(o.__k.
some(function(J){J&&xt(J,J)}),o.__k=null),l=o.__k&&we(o,0)),l=zt(e,v,t,o,s,r,i,a,l,m,p),k.__P&&(t.__e=null,l=u),t.__u&=-161,d&&d.some(xe),c.__h.length&&a.push(c),
1&c.__g&&(c.__g&=-4)}catch(J){if(a.length=h,t.__v=null,m||i)if(J&&J.then){if(t.__u|=128|m,i){for(~(j=i.indexOf(l||void 0))||(j=i.length);(K=i[j-1])&&K.nodeType==
8;)j--;for(;j<i.length;j++)if(K=i[j])if(i[j]=null,D){if(K==I)break}else{if(K.nodeType!=8)break;K.data.startsWith("$s")&&(I=Ke(D=K))}}if(!D){for(;l&&l.nodeType==
8&&l.nextSibling;)l=l.nextSibling;D=l}(u=Ke(D=t.__c.__z||(t.__c.__z=D)))?(t.__e=D,l=u):t.__e=l,l=l&&l.nextSibling}else i&&i.some(xe);else t.__e=o.__e;t.__k||(t.
__k=o.__k||[]),t.__k.some(function(gt){gt&&(gt.__=t)}),J&&J.then||Wt(t),(u=o.__c)&&u.__v!=t&&((t.__c=u).__v=t),A.__e(J,t,o)}}else l=t.__e=fo(o.__e,t,o,s,r,i,a,m,
p,e);return(u=A.diffed)&&u(t),l}function Ke(e,t){if(e&&e.nodeType==8&&e.data.startsWith("$s"))for(var o=1;e=e.nextSibling;){if(e.nodeType==8){if(e.data.startsWith(
"$s"))o++;else if(e.data.startsWith("/$s")&&!--o)return e}t&&t.push(e)}}function Wt(e){e&&(e.__c&&(e.__c.__g|=4),e.__k&&e.__k.some(Wt))}function Jt(e,t,o){for(var s=0;s<
o.length;)kt(o[s++],o[s++],o[s++]);A.__c&&A.__c(t,e),e.some(function(r){try{e=r.__h,r.__h=[],e.some(function(i){i.call(r)})}catch(i){A.__e(i,r.__v)}})}function fo(e,t,o,s,r,i,a,l,m,p){
var u,d,h,c,g,S,b,k,E=o.props||Ye,f=t.props,w=t.type;if(w=="svg"?r="http://www.w3.org/2000/svg":w=="math"?r="http://www.w3.org/1998/Math/MathML":r||(r="http://w\
ww.w3.org/1999/xhtml"),i){for(u=0;u<i.length;u++)if((g=i[u])&&(w?g.localName==w:g.nodeType==3)){e=g,i[u]=null;break}}if(!e){if(k=p.ownerDocument||document,!w)return k.
createTextNode(f);e=k.createElementNS(r,w,f.is?f:p),l&&(A.__m&&A.__m(t,i),l=!1),i=null}if(w){if(p=w=="template"&&e.content||e,i=w=="textarea"&&f.defaultValue!=null?
null:i&&jt.call(p.childNodes),!l&&i)for(E={},u=0;u<e.attributes.length;u++)E[(g=e.attributes[u]).name]=g.value;for(u in E)g=E[u],u=="dangerouslySetInnerHTML"?h=
g:u=="children"||u in f||u=="value"&&"defaultValue"in f||u=="checked"&&"defaultChecked"in f||ze(e,u,null,g,r);for(u in f)g=f[u],u=="children"?c=g:u=="dangerousl\
ySetInnerHTML"?d=g:u=="value"?S=g:u=="checked"?b=g:l&&typeof g!="function"||E[u]===g||ze(e,u,g,E[u],r);d?(l||h&&(d.__html==h.__html||d.__html==e.innerHTML)||(e.
innerHTML=d.__html),t.__k=[]):(h&&(e.textContent=""),(w=="foreignObject"||r=="http://www.w3.org/1998/Math/MathML"&&uo.test(w))&&(r="http://www.w3.org/1999/xhtml"),
zt(p,c,t,o,s,r,i,a,i?i[0]:o.__k&&we(o,0),l,m),i&&i.some(xe)),l&&w!="textarea"||(u="value",w=="progress"&&S==null?e.removeAttribute(u):S==null||S===e[u]&&(w!="pr\
ogress"||S)||ze(e,u,S,E[u],r),u="checked",b!=null&&b!=e[u]&&ze(e,u,b,E[u],r))}else E===f||l&&e.data==f||(e.data=f);return e}function kt(e,t,o,s){try{typeof e=="\
function"?t?t.__x=e(t)||1:s&&(s=s.__c||s.__e)&&(t=s.__x)&&(s.__x=null,typeof t=="function"?t():e(null)):e.current=t}catch(r){A.__e(r,o)}}function xt(e,t,o){var s,
r,i,a;if(A.unmount&&A.unmount(e),!(s=e.ref)||s.current&&s.current!=e.__e||kt(s,null,t,e),s=e.__c){if(s.componentWillUnmount)try{s.componentWillUnmount()}catch(l){
A.__e(l,t)}s.__P=s.__n=null}if(s=e.__k)for(a=0;a<s.length;a++)s[a]&&xt(s[a],t,typeof e.type!="function"||o&&!e.props.__P);o||((s=e.__c)&&(s=s.__z)&&(r=Ke(s,i=[]))&&
(s==e.__e&&i.some(xe),xe(r),xe(s)),xe(e.__e)),e.__e=e.__c=e.__=null}function go(e,t,o){return this.constructor(e,o)}function Kt(e,t){var o,s,r,i;A.__&&A.__(e,t),
t.nodeType==9&&(t=t.documentElement),s=(o=e&&32&e.__u)?null:t.__k,t.__k=We(_,{children:[e]}),r=[],i=[],vt(t,t.__k,s||Ye,Ye,t.namespaceURI,s?null:t.firstChild?jt.
call(t.childNodes):null,r,s?s.__e:t.firstChild,o,i),Jt(r,t.__k,i),t.__k.props.children=null}A={__e:function(e,t,o,s){for(var r,i,a;t=t.__;)if((r=t.__c)&&(t=r.__v)&&!(1&r.__g)){r.__g|=4;try{if((a=(i=r.constructor)&&i.getDerivedStateFromError)&&r.setState(
i.getDerivedStateFromError(e)),r.componentDidCatch&&(r.componentDidCatch(e,s||{}),a=1),a&&8&r.__g)return void(r.__g|=2)}catch(l){e=l}}throw Ze=0,e}},Ft=0,lo=function(e){
return e!=null&&e.constructor===Le},Je.prototype.setState=function(e,t){var o=this.__s;o&&o!=this.state||(o=this.__s=Ce({},this.state)),typeof e=="function"&&(e=
e(Ce({},o),this.props)),e&&(Ce(o,e),this.__v&&(t&&this.__k.push(t),qt(this)))},Je.prototype.forceUpdate=function(e){this.__v&&(this.__g|=4,e&&this.__h.push(e),qt(
this))},Je.prototype.render=_,be=[],Ze=0,Ut=function(e,t){return e.__v.__b-t.__v.__b},Ge=Symbol(),Ht=/(PointerCapture)$|Capture$/i,yt=0,bt={},co=0;var sn,te,Zt,Ct=Object.is,et=0,rn=[],tt=[],V=A,Yt=V.__r,Xt=V.diffed,en=V.__c,tn=V.unmount;function nt(e){var t=sn++;V.__h&&V.__h(te,t,et||e),et=0;var o=te.__H||
(te.__H={__:[],__h:[]});return o.__[t]||(o.__[t]={})}function O(e){return et=1,_o(ln,e)}function _o(e,t,o){var s,r=nt(2);return r.t=e,r.__c||(r.__=[o?o(t):ln(void 0,
t),function(i){var a=(r.__N||r.__)[0],l=r.t(a,i);Ct(a,l)||(r.__N=[l,r.__[1]],r.__c.setState({}))}],r.__c=te,te.__f||(te.__f=!0,te.shouldComponentUpdate=(s=te.shouldComponentUpdate,
function(i,a,l){var m=this.__H;if(!m)return!0;var p=!1,u=this.props!=i;if(m.__.some(function(h){h.__N&&(p=!0,Ct(h.__[0],h.__N[0])||(u=!0))}),s){var d=s.call(this,
i,a,l);return p?d||u:d}return!p||u}))),r.__}function ne(e,t){var o=nt(3);!V.__s&&$t(o.__H,t)&&(o.__P=!0,o.__=e,o.u=t,te.__H.__h.push(o))}function ye(e,t){var o=nt(
4);!V.__s&&$t(o.__H,t)&&(o.__P=!1,o.__=e,o.u=t,te.__h.push(o))}function me(e){return et=5,bo(function(){return{current:e}},[])}function bo(e,t){var o=nt(7);return $t(o.__H,t)&&(o.__=e(),o.__H=t),o.__}function an(e){for(var t,o=[],s=function(){try{De(t)}catch(r){e?V.__e(r,{__:(t=t.__P)&&t.__v}):(t.__c=function(){throw r},o.push(t))}};t=tt.shift();)s();tt=o}function yo(){
var e;do for(an(1);e=rn.shift();){var t=e.__H;if(e.__P&&t)try{t.__h.some(De),t.__h.some(wt),t.__h=[]}catch(o){t.__h=[],V.__e(o,e.__v)}}while(tt.length)}V.__k=an,
V.__r=function(e){Yt&&Yt(e);var t=e.__c,o=t.__H;o&&(te==t?t.__h=[]:(o.__h.some(De),o.__h.some(wt)),o.__h=[],o.__.some(function(s){s.__N&&(s.__=s.__N),s.u=s.__N=
void 0})),te=t,sn=0},V.diffed=function(e){Xt&&Xt(e);var t=e.__c;t&&t.__H&&(t.__H.__h.length&&on(rn.push(t)),t.__H.__.some(function(o){o.u&&(o.__H=o.u)})),te=null},
V.__c=function(e,t){t.some(function(o){try{o.__h.some(De),o.__h=o.__h.filter(function(s){return!s.__||wt(s)})}catch(s){o.__h=[function(){throw s}]}}),en&&en(e,t)},
V.unmount=function(e){tn&&tn(e);var t,o,s=e.__c;s&&s.__H&&(s.__H.__.some(function(r){try{if(r.__P&&r.__c){if(o===void 0){for(o=e.__;o&&(!o.__c||!o.__c.__P);)o=o.
__;o=o&&o.__c}r.__P=o,on(tt.push(r))}else De(r)}catch(i){t=i}}),s.__H=void 0,t&&V.__e(t,s.__v))};var nn=typeof requestAnimationFrame=="function";function vo(e){
var t=function(){clearTimeout(o),nn&&cancelAnimationFrame(s),setTimeout(e)},o=setTimeout(t,35),s=nn&&requestAnimationFrame(t)}function on(e){e!=1&&Zt==V.requestAnimationFrame||
((Zt=V.requestAnimationFrame)||vo)(yo)}function De(e){var t=e.__c;typeof t=="function"&&(e.__c=void 0,t())}function wt(e){e.__c=e.__()}function $t(e,t){return!e||
e.length!=t.length||t.some(function(o,s){return!Ct(o,e[s])})}function ln(e,t){return typeof t=="function"?t(e):t}var Re=class extends Error{constructor(o,s,r){super(r.charAt(0).toUpperCase()+r.slice(1));this.status=o;this.word=s}status;word},Ae=null,$e=new EventTarget,Tt=()=>$e.
dispatchEvent(new Event("change")),ot=()=>Ae,st=(...e)=>e.some(t=>Ae?.tags.includes(t)),le=()=>st("administrator"),ce=()=>st("administrator","monitoring");function rt(e){
Ae=e,$e.dispatchEvent(new Event("session"))}function C(e,...t){return String.raw({raw:e},...t.map(encodeURIComponent))}async function cn(e,t,o){if(/\/\.\.?(\/|\?|$)/.
test(t))throw new Re(0,"bad_name","a browser cannot ask for something named . or ..: use pillarctl");let s=o instanceof Blob?o:JSON.stringify(o),r={"x-csrf-toke\
n":Ae?.token??"none"},i=await fetch(t,{method:e,headers:r,body:s}).catch(()=>{throw new Re(0,"unreachable","cannot reach the management agent")});if(i.ok)return i;
let a=await i.json().catch(()=>null);throw Ae&&a?.error==="not_authorized"&&rt(null),new Re(i.status,a?.error??"",a?.reason??`the agent answered ${i.status}`)}async function Oe(e,t,o){
return JSON.parse(await(await cn(e,t,o)).text()||"null")}var un=async e=>(await cn("GET",`api/${e}`)).blob();function ve(e,t){return Oe(t===void 0?"GET":"POST",
`api/${e}`,t)}function N(e,t,o){return Oe(e,`api/${t}`,o).finally(Tt)}async function dn(){rt(await Oe("GET","console/session").catch(()=>null))}async function mn(e,t){
rt(await Oe("POST","console/session",{user:e,password:t}))}async function pn(){await Oe("DELETE","console/session"),rt(null)}function Pe(e,t){let o=URL.createObjectURL(
new Blob([t],{type:"application/octet-stream"}));Object.assign(document.createElement("a"),{href:o,download:e}).click(),setTimeout(()=>URL.revokeObjectURL(o),6e4)}function B(e,t=3,o){let[s,r]=O({});return ne(()=>{if(e===null)return r({});let[i,a]=[0,0],l=async()=>{let p=++a;clearTimeout(i);let u=await ve(e,o).then(h=>({value:h,
address:e}),h=>({error:h}));if(p!==a)return;let d=u.error&&(u.error.status===0||u.error.status>=500);r(h=>d?{...h,...u}:u),!document.hidden&&(t>0||d)&&(i=setTimeout(
l,(t||3)*1e3))},m=()=>{document.hidden||t===0||l()};return l(),$e.addEventListener("change",l),document.addEventListener("visibilitychange",m),()=>{a=NaN,clearTimeout(
i),$e.removeEventListener("change",l),document.removeEventListener("visibilitychange",m)}},[e,t,JSON.stringify(o)]),s}function qe(e){let[t,o]=O(e);return ne(()=>{
let s=setTimeout(()=>o(e),150);return()=>clearTimeout(s)},[e]),t}function it(e,t){let[,o]=O(0);ye(()=>{let s=()=>o(r=>r+1);return e.addEventListener(t,s),()=>e.
removeEventListener(t,s)},[e,t])}function Z(){return B("vhosts?columns=name",0).value?.map(e=>e.name)??[]}var ko=new Intl.NumberFormat("en"),xo=new Intl.NumberFormat("en",{notation:"compact",maximumSignificantDigits:3}),x=e=>ko.format(Math.round(e)),Te=e=>xo.format(
e<10?Math.round(e*10)/10:Math.round(e)),ue=e=>`${Te(e)}/s`,G=(e,t)=>`${x(e)} ${t}${e===1?"":"s"}`,Y=e=>e.charAt(0).toUpperCase()+e.slice(1).replaceAll("_"," "),
hn=e=>`${e.charAt(0).toUpperCase()}${e.slice(1)}.`,St=e=>new Date(e*1e3).toLocaleDateString("en-GB",{dateStyle:"medium"}),oe=e=>typeof e=="string"?e:JSON.stringify(
e);function fn(e,t){let[o,s]=t.findLast(([,i])=>e>=i)??t[0],r=e/s;return`${r<10?Math.round(r*10)/10:Math.round(r)} ${o}`}function H(e){return fn(e,["B","KiB","M\
iB","GiB","TiB"].map((t,o)=>[t,1024**o]))}function se(e){return e===0?"0 s":fn(e,[["\xB5s",1e-6],["ms",.001],["s",1],["min",60],["h",3600],["days",86400]])}function gn(e){
let t=[];for(let o=0;o<e.length;o+=16){let s=[...e.subarray(o,o+16)],r=s.map(a=>a.toString(16).padStart(2,"0")).join(" "),i=s.map(a=>a>=32&&a<127?String.fromCharCode(
a):".").join("");t.push(`${o.toString(16).padStart(8,"0")}  ${r.padEnd(47)}  ${i}`)}return t.join(`
`)}function _n(e){try{JSON.parse(e)}catch{return null}let t=0,o=()=>`
`+"  ".repeat(Math.min(t,40));return e.replace(/"(?:[^"\\]|\\.)*"|[[{]\s*[\]}]|[[\]{},:]|\s+/g,s=>s==="{"||s==="["?(t++,s+o()):s==="}"||s==="]"?(t--,o()+s):s===
","?s+o():s===":"?": ":s.startsWith('"')?s:s.replace(/\s+/,""))}var Co=Symbol.for("pv"),wo=0;function n(e,t,o,s,r,i){t||(t={});var a,l,m=t;if("ref"in m&&typeof e!="function")for(l in m={},t)l=="ref"?a=t[l]:m[l]=t[l];var p={type:e,props:m,key:o,ref:a,__k:null,
__:null,__b:0,__e:null,__c:null,constructor:Co,__v:--wo,__i:-1,__u:0};return(r||i)&&(p.__source=r,p.__self=i),A.vnode&&A.vnode(p),p}var $o={overview:"M3 12h4l3-8 4 16 3-8h4",queues:"M4 5h16v4H4zM4 12h16M4 16h16M4 20h16",exchanges:"M3 12h6m0 0 5-6h7M9 12l5 6h7M18 3l3 3-3 3M18 15l3 3-3 3",routing:"\
M3 9.5h5v5H3zM16 3h5v5h-5zM16 16h5v5h-5zM8 12h4m4-6.5h-4v13h4",connections:"M9 3v5M15 3v5M6 8h12v4a6 6 0 0 1-12 0zM12 18v3",consumers:"M12 3v11m-4-4 4 4 4-4M4 1\
4v5a1 1 0 0 0 1 1h14a1 1 0 0 0 1-1v-5",users:"M8 8a4 4 0 1 0 8 0 4 4 0 1 0-8 0M4 21c1-4 4-6 8-6s7 2 8 6",vhosts:"m12 3 9 5-9 5-9-5zM3 12l9 5 9-5M3 16l9 5 9-5",policies:"\
M4 7h9m4 0h3M4 17h3m4 0h9M13 4h4v6h-4zM7 14h4v6H7z",certificates:"M12 3 4 6v6c0 4 3 8 8 9 5-1 8-5 8-9V6zm-3 9 2 2 4-4",links:"M10 14a4 4 0 0 0 6 0l3-3a4 4 0 0 0\
-6-6l-1 1M14 10a4 4 0 0 0-6 0l-3 3a4 4 0 0 0 6 6l1-1",group:"M4 4h16v6H4zM4 14h16v6H4zM8 7h.01M8 17h.01",system:"M7 7h10v10H7zM10 3v4m4-4v4m-4 10v4m4-4v4M3 10h4\
m-4 4h4m10-4h4m-4 4h4",good:"M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0m5 0 3 3 5-6",warn:"M12 4 2 20h20zm0 6v4m0 3h.01",bad:"M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0m9-4v5\
m0 3h.01",empty:"M3 13 6 5h12l3 8v6H3zm0 0h5l1 3h6l1-3h5",search:"M4 11a7 7 0 1 0 14 0 7 7 0 1 0-14 0m12 5 5 5",theme:"M20 14A8 8 0 1 1 10 4a7 7 0 0 0 10 10",leave:"\
M10 4H5v16h5m5-12 4 4-4 4m4-4H9",menu:"M4 7h16M4 12h16M4 17h16"};function pe({name:e}){return n("svg",{class:"icon",viewBox:"0 0 24 24","aria-hidden":"true",children:n(
"path",{d:$o[e]})})}function R({title:e,parent:t,about:o,actions:s,children:r}){return ne(()=>{document.title=`${e} \xB7 Pillarbox`},[e]),n(_,{children:[n("header",{class:"page-hea\
d",children:[n("div",{children:[t&&n("a",{class:"parent",href:`#/${t.toLowerCase()}`,children:["\u2039 ",t]}),n("h1",{children:e}),o&&n("p",{class:"about",children:o})]}),
n("div",{class:"actions",children:s})]}),r]})}function P({title:e,actions:t,children:o}){return n("section",{class:"card","aria-label":e,children:[e&&n("header",
{children:[n("h2",{children:e}),n("div",{class:"actions",children:t})]}),o]})}var y=({kind:e,...t})=>n("button",{type:"button",class:`button ${e??""}`,...t});function L({
tone:e="plain",children:t}){return n("span",{class:`badge ${e}`,children:t})}function ge({of:e}){return n("span",{class:"flags",children:Object.keys(e).map(t=>e[t]?
n(L,{children:t}):null)})}function F({tone:e,title:t,children:o}){return n("div",{class:`notice ${e}`,role:e==="bad"?"alert":void 0,children:[n(pe,{name:e}),n("\
p",{children:[n("strong",{children:t})," ",n("span",{children:o})]})]})}function $({icon:e="empty",title:t,children:o}){return n("div",{class:"empty",children:[
n(pe,{name:e}),n("strong",{children:t}),o&&n("p",{children:o})]})}function q({from:e,children:t}){if(e.value!==void 0)return n(_,{children:t(e.value)});if(!e.error)
return n("div",{class:"loading",role:"status","aria-label":"Loading",children:[n("i",{}),n("i",{}),n("i",{})]});if(e.error.status===404)return n($,{icon:"search",
title:"Not found",children:"It may have been deleted or closed."});let o=e.error.status===401?"You may not see this":"This could not be loaded";return n("div",{
role:"alert",children:n($,{icon:"bad",title:o,children:e.error.message})})}function at({of:e}){return n("dl",{class:"stats",children:e.map(([t,o,s])=>n("div",{children:[
n("dt",{children:t}),n("dd",{children:[o,s&&n("small",{children:s})]})]}))})}function re({of:e}){return n("dl",{class:"facts",children:e.map(([t,o])=>n("div",{children:[
n("dt",{children:t}),n("dd",{children:o??n(U,{})})]}))})}var U=()=>n("span",{class:"faint",children:"\u2014"});function ie({of:e}){let t=Object.entries(e).map(([
o,s])=>n("code",{children:[o,": ",oe(s)]}));return t.length?n("span",{class:"flags",children:t}):n(U,{})}function lt({label:e,options:t,value:o,onChange:s}){return n(
"div",{class:"choice",role:"group","aria-label":e,children:t.map(([r,i])=>n("button",{type:"button","aria-pressed":r===o,onClick:()=>s(r),children:i}))})}function Ie({
label:e,options:t,value:o,onChange:s}){return n("select",{"aria-label":e,value:o,onChange:r=>s(r.currentTarget.value),children:t.map(([r,i])=>n("option",{value:r,
children:i}))})}var _e=e=>e||"(default)",Se=(e,t)=>C`exchanges/${e}/${t||"amq.default"}`;function ke({vhost:e,name:t}){return n("a",{class:"name",href:C`#/queues/${e}/${t}`,
children:t})}function Fe({vhost:e,name:t}){return n("a",{class:"name",href:`#/${Se(e,t)}`,children:_e(t)})}function Et({name:e}){return n("a",{class:"name",href:C`#/connections/${e}`,
children:e.replace("->","\u2192")})}var Ue=class{constructor(t){this.form=t}form;text=t=>String(this.form.get(t)??"");flag=t=>this.form.has(t);file=t=>this.form.get(t);json=t=>Pt(this.text(t),t)};
function Pt(e,t){try{let o=JSON.parse(e.trim()||"{}");if(o instanceof Object&&!Array.isArray(o))return o}catch{}throw new Error(`The ${t} must be a JSON object,\
 such as {"name": "value"}`)}var bn=new EventTarget,he={};function ct(e){Object.assign(he,e),bn.dispatchEvent(new Event("change"))}var T=e=>ct({question:e});function Ee(e){
clearTimeout(he.timer),ct({note:e,timer:setTimeout(()=>ct({note:void 0}),6e3)})}var fe=e=>({name:"vhost",label:"Vhost",options:e});function ae(e,t,o,s){return{name:e,
label:t,kind:"lines",hint:o,optional:!0,value:s&&JSON.stringify(s,null,2)}}function yn(){return it(bn,"change"),ne(()=>()=>{he.question=he.note=void 0},[]),n(_,
{children:[he.question&&n(To,{question:he.question},he.question),n("div",{role:"status",children:he.note&&n("p",{class:"toast",children:he.note})})]})}function To({
question:e}){let t=me(null),[o,s]=O({});ye(()=>t.current?.showModal(),[]);let r=async a=>{s({busy:!0});try{Ee(await e.submit(new Ue(new FormData(a)))),t.current?.
close()}catch(l){s({error:l.message})}};return n("dialog",{ref:t,"aria-labelledby":"question",onClose:()=>he.question===e&&ct({question:void 0}),children:n("for\
m",{onSubmit:a=>(a.preventDefault(),o.busy||r(a.currentTarget)),children:[n("h2",{id:"question",children:e.title}),e.text&&n("p",{children:e.text}),e.fields?.map(
a=>n(So,{field:a})),o.error&&n(F,{tone:"bad",title:o.error}),n("footer",{class:"actions",children:[n(y,{onClick:()=>t.current?.close(),children:o.busy?"Hide":"C\
ancel"}),n("button",{class:`button primary ${e.destroys?"danger":""}`,"aria-busy":o.busy,children:o.busy?"Working\u2026":e.action})]})]})})}function So({field:{
name:e,label:t,kind:o,options:s,value:r,hint:i,optional:a}}){if(o==="checkbox")return n("label",{class:"check",children:[n("input",{type:"checkbox",name:e,defaultChecked:r===
!0})," ",t]});let l={name:e,id:`field-${e}`,required:!a,"aria-describedby":i&&`hint-${e}`},m=typeof r=="string"?r:"";return n("div",{class:"field",children:[n("\
label",{for:l.id,children:t}),s?n("select",{...l,children:s.map(p=>n("option",{value:p,defaultSelected:p===r,children:p}))}):o==="lines"?n("textarea",{...l,rows:Math.
min(10,Math.max(3,m.split(`
`).length)),spellcheck:!1,defaultValue:m}):o==="file"?n("input",{...l,type:"file"}):o==="password"?n("input",{...l,type:"password",autocomplete:"new-password"}):
n("input",{...l,type:"text",inputMode:o&&"numeric",autocomplete:"off",autocapitalize:"off",spellcheck:!1,defaultValue:m}),i&&n("small",{id:`hint-${e}`,children:i})]})}var Eo=50;function X({columns:e,rows:t,empty:o,order:s,onOrder:r}){if(t.length===0)return n(_,{children:o});let i=({title:a,sort:l,kind:m})=>{if(!l||!r)return n(
"th",{class:m,children:m==="buttons"?n("span",{class:"unseen",children:a}):a});let p=s?.field===l,u=p?!s.reverse:m?.includes("number")??!1;return n("th",{class:m,
"aria-sort":p?s.reverse?"descending":"ascending":void 0,children:n("button",{type:"button",onClick:()=>r({field:l,reverse:u}),children:a})})};return n("div",{class:"\
scroll",children:n("table",{children:[n("thead",{children:n("tr",{children:e.map(i)})}),n("tbody",{children:t.map(a=>n("tr",{children:e.map(({cell:l,kind:m})=>n(
"td",{class:m,children:l(a)}))}))})]})})}function Q({address:e,columns:t,empty:o,search:s,vhosts:r=[]}){let[i,a]=O(""),[l,m]=O(""),[p,u]=O(),[d,h]=O(1),c=qe(i),
[g,S]=[p?.field??"",`${p?.reverse??""}`],b=new URLSearchParams({page:`${d}`,page_size:`${Eo}`,name:c,sort:g,sort_reverse:S}),k=B(`${e}${l&&`/${encodeURIComponent(
l)}`}?${b}`);ne(()=>h(1),[c,l,p,k.error?.status===400]);let E=c?n($,{icon:"search",title:`No ${s} match \u201C${c}\u201D`}):o;return n(_,{children:[s&&n("div",{
class:"toolbar",children:[n("label",{class:"search",children:[n(pe,{name:"search"}),n("input",{type:"search","aria-label":`Search ${s}`,placeholder:`Search ${s}`,
value:i,onInput:f=>a(f.currentTarget.value)}),n("kbd",{"aria-hidden":"true",children:"/"})]}),r.length>1&&n(Ie,{label:"Vhost",value:l,onChange:m,options:[["","A\
ll vhosts"],...r.map(f=>[f,f])]}),k.value&&n("span",{class:"faint",children:[x(k.value.filtered_count)," of ",x(k.value.total_count)]})]}),n(q,{from:k,children:({
items:f,page_count:w})=>n(_,{children:[n(X,{columns:t,rows:f,empty:E,order:p,onOrder:u}),w>1&&n("footer",{class:"toolbar",children:[n("span",{class:"faint",children:[
"Page ",x(d)," of ",x(w)]}),n(y,{disabled:d<=1,onClick:()=>h(d-1),children:"Previous"}),n(y,{disabled:d>=w,onClick:()=>h(d+1),children:"Next"})]})]})})]})}var ut="pillarbox/certificates";function vn(e){let t=Math.floor(((e??1/0)-Date.now()/1e3)/86400);return t<0?n(L,{tone:"bad",children:"Expired"}):t<30?n(L,{tone:"\
warn",children:[G(t,"day")," left"]}):n(L,{tone:"good",children:"Valid"})}var Po=[{title:"Use",cell:e=>n("span",{class:"name",children:e.name})},{title:"Subject",
kind:"extra",cell:e=>e.subject},{title:"State",cell:e=>vn(e.expires_at)},{title:"Expires",kind:"number",cell:e=>St(e.expires_at)}],No=[{title:"User",cell:e=>n("\
span",{class:"name",children:e.user??n(U,{})})},{title:"Serial",kind:"extra",cell:e=>n("code",{children:e.serial})},{title:"State",cell:e=>e.revoked_at?n(L,{tone:"\
bad",children:"Revoked"}):vn(e.expires_at)},{title:"Expires",kind:"number extra",cell:e=>e.expires_at?St(e.expires_at):n(U,{})},{title:"Actions",kind:"buttons",
cell:e=>!e.revoked_at&&n(y,{kind:"quiet",onClick:()=>Lo(e),children:"Revoke"})}];function kn(){let e=B(ut,30);return n(R,{title:"Certificates",children:n(q,{from:e,
children:({own:t,clients:o})=>n(_,{children:[n(P,{title:"The broker's",actions:n(y,{onClick:Bo,children:"Install a certificate"}),children:n(X,{columns:Po,rows:t,
empty:n($,{icon:"certificates",title:"The broker has no certificate"})})}),n(P,{title:"Issued to clients",actions:n(y,{kind:"primary",onClick:Mo,children:"Issue\
 a certificate"}),children:n(X,{columns:No,rows:o,empty:n($,{icon:"certificates",title:"None issued yet",children:"A client with a certificate needs no password\
."})})})]})})})}function Mo(){T({title:"Issue a client certificate",text:"You get one file with the certificate, its key and the authority's certificate. The br\
oker keeps no copy of the key.",action:"Issue and download",fields:[{name:"user",label:"User"},{name:"days",label:"Days",kind:"number",value:"365"}],async submit({
text:e}){let t={user:e("user"),days:e("days")},{certificate:o,key:s,ca:r}=await N("POST",`${ut}/clients`,t);return Pe(`${t.user}.pem`,[o,s,r].join("")),`Issued \
a certificate for ${t.user}`}})}function Bo(){T({title:"Install a server certificate",text:"It replaces the present one for new connections, so clients must tru\
st its authority.",action:"Install",fields:[{name:"pem",label:"The chain and the key, in PEM",kind:"lines"}],submit:({text:e})=>N("PUT",`${ut}/server`,{pem:e("p\
em")}).then(()=>"Installed the certificate")})}function Lo({serial:e,user:t}){T({title:`Revoke this certificate of ${t}?`,text:"Connections that showed it are c\
losed, and it is refused for good.",action:"Revoke",destroys:!0,submit:()=>N("DELETE",ut+C`/clients/${e}`).then(()=>"Revoked the certificate")})}var[dt,Ne,xn,Cn,wn]=[168,62,16,8,26],Do=[5,15,30,60,120,300,600,900,1800,3600,7200,14400,21600,43200],Ro=150;function ee({title:e,series:t,lines:o,format:s,span:r,
note:i}){let a=me(null),[l,m]=O(400),[p,u]=O();ye(()=>{let v=new ResizeObserver(()=>m(a.current?.clientWidth??400));return v.observe(a.current),()=>v.disconnect()},
[]);let d=o.map(([v])=>t?.names.indexOf(v)??-1),h=(t?.points??[]).map(([v,D])=>({time:v,values:d.map(I=>D[I]??null)})),c=h.at(-1)?.time??t?.now??0,g=Math.min(c-
10,Math.max(c-r,h[0]?.time??c)),S=Ao(Math.max(0,...h.flatMap(({values:v})=>v.map(D=>D??0))),s===H),b=v=>Ne+(v-g)/(c-g)*(l-Ne-xn),k=v=>dt-wn-v/S*(dt-Cn-wn),E=v=>Math.
abs(b(v)-(p??l)),f=h.toSorted((v,D)=>E(v.time)-E(D.time))[0],w=v=>{let D=[];return h.forEach(({time:I,values:j},K)=>{let[z,J]=[j[v],h[K-1]];if(z==null||I<g)return;
(!(J?.values[v]!=null&&I-J.time<=Math.max(Ro,r/50))||D.length===0)&&D.push([]),D.at(-1).push([b(I),k(z)])}),D},W=Do.find(v=>b(g+v)-Ne>84)??43200,M=[];for(let v=Math.
ceil(g/W)*W;b(v)<l-28;v+=W)M.push(v);return n("section",{class:"card chart","aria-label":e,children:[n("header",{children:[n("h2",{children:e}),n("span",{class:"\
faint",children:p!==void 0&&f?$n(f.time,!0):i})]}),n("ul",{class:"legend",children:o.map(([,v],D)=>{let I=f?.values[D];return n("li",{class:`line-${D}`,children:[
v," ",n("b",{children:I==null?"\u2014":s(I)})]})})}),n("div",{ref:a,onPointerLeave:()=>u(void 0),onPointerMove:v=>u(v.clientX-v.currentTarget.getBoundingClientRect().
left),children:n("svg",{width:l,height:dt,"aria-hidden":"true",children:[[0,S/2,S].map(v=>n(_,{children:[n("path",{class:"grid",d:`M${Ne} ${k(v)}H${l-xn}`}),n("\
text",{x:Ne-8,y:k(v)+4,"text-anchor":"end",children:s(v)})]})),h.length<2?n("text",{x:(l+Ne)/2,y:k(S*.72),"text-anchor":"middle",children:t?"Collecting figures\u2026":
"No figures yet"}):M.map(v=>n("text",{x:b(v),y:dt-8,"text-anchor":"middle",children:$n(v,W<60)})),o.map((v,D)=>n("g",{class:`line-${D}`,children:w(D).map(I=>n(_,
{children:[D===0&&n("path",{class:"area",d:`M${I[0][0]} ${k(0)}L${I.join(" ")}V${k(0)}z`}),n("path",{class:"stroke",d:`M${I[0]}L${I.join(" ")}`})]}))})).reverse(),
p!==void 0&&f&&n("path",{class:"cursor",d:`M${b(f.time)} ${Cn}V${k(0)}`})]})})]})}function $n(e,t){return new Date(e*1e3).toLocaleTimeString("en-GB",{timeStyle:t?
"medium":"short"})}function Ao(e,t){if(t)return 2**Math.ceil(Math.log2(Math.max(e,2)));if(e===0)return 2;let o=10**Math.floor(Math.log10(e));return o*([2,3,4,6,
8].find(s=>s*o>=e)??10)}var Oo=1e4;function He({consumers:e,oldest_message_age_ms:t,message_stats:o,messages_ready_details:s}){let r=o.ack_details.rate>0||s.rate<-1,i=o.deliver_get_details.
rate-o.redeliver_details.rate;return e>0&&(t??0)>Oo&&!r&&i<.1}function Nt({queue:e}){let{publish_details:t,deliver_get_details:o}=e.message_stats;return He(e)?n(
L,{tone:"bad",children:"Stuck"}):e.consumers===0&&e.messages_ready>0?n(L,{tone:"warn",children:"No consumers"}):t.rate+o.rate>0?n(L,{tone:"good",children:"Flowi\
ng"}):n(L,{children:"Idle"})}function Qe(e){return e?[{title:"Vhost",sort:"vhost",kind:"extra",cell:t=>t.vhost}]:[]}var de=({rate:e})=>e>0?ue(e):n(U,{});function Mt(e){
let t=({oldest_message_age_ms:o})=>o===null?n(U,{}):se(o/1e3);return[{title:"Queue",sort:"name",cell:o=>n(ke,{vhost:o.vhost,name:o.name})},...Qe(e),{title:"Stat\
e",cell:o=>n(Nt,{queue:o})},{title:"Ready",sort:"messages_ready",kind:"number",cell:o=>x(o.messages_ready)},{title:"Unacked",sort:"messages_unacknowledged",kind:"\
number extra",cell:o=>x(o.messages_unacknowledged)},{title:"Oldest",sort:"oldest_message_age_ms",kind:"number extra",cell:t},{title:"Consumers",sort:"consumers",
kind:"number extra",cell:o=>x(o.consumers)},{title:"In",sort:"message_stats.publish_details.rate",kind:"number extra",cell:o=>de(o.message_stats.publish_details)},
{title:"Out",sort:"message_stats.deliver_get_details.rate",kind:"number extra",cell:o=>de(o.message_stats.deliver_get_details)}]}function Tn(){let e=Z(),t=()=>T(
{title:"New queue",action:"Create queue",fields:[{name:"name",label:"Name"},fe(e),{name:"durable",label:"Durable: it outlives a restart",kind:"checkbox",value:!0},
{name:"auto_delete",label:"Delete it when its last consumer leaves",kind:"checkbox"},ae("arguments","Arguments",'Such as {"x-dead-letter-exchange": "dead", "x-m\
ax-length": 10000}')],async submit({text:o,flag:s,json:r}){let i={durable:s("durable"),auto_delete:s("auto_delete"),arguments:r("arguments")};return await N("PU\
T",C`queues/${o("vhost")}/${o("name")}`,i),`Created queue ${o("name")}`}});return n(R,{title:"Queues",actions:n(y,{kind:"primary",disabled:!e.length,onClick:t,children:"\
New queue"}),children:n(P,{children:n(Q,{address:"queues",search:"queues",vhosts:e,columns:Mt(e.length>1),empty:n($,{title:"No queues yet",children:"Application\
s declare their own, or you can make one here."})})})})}var Sn=e=>n(L,{tone:e.state==="running"?"good":"warn",children:Y(e.state)}),En=e=>e.user_provided_name==null?null:oe(e.user_provided_name),qo=[{title:"Connectio\
n",sort:"name",cell:e=>n(_,{children:[n(Et,{name:e.name})," ",n("span",{class:"faint",children:En(e)})]})},{title:"User",sort:"user",cell:e=>e.user??n(U,{})},{title:"\
State",sort:"state",cell:Sn},{title:"Protocol",sort:"protocol",kind:"extra",cell:e=>n(_,{children:[e.protocol," ",n(ge,{of:{TLS:e.ssl_protocol}})]})},{title:"Ch\
annels",sort:"channels",kind:"number extra",cell:e=>x(e.channels)},{title:"Publishes",sort:"message_stats.publish_details.rate",kind:"number extra",cell:e=>de(e.
message_stats.publish_details)},{title:"Receives",sort:"message_stats.deliver_get_details.rate",kind:"number extra",cell:e=>de(e.message_stats.deliver_get_details)}],
Io=[{title:"Channel",cell:e=>e.number},{title:"Mode",kind:"extra",cell:({confirm:e,transactional:t})=>n(ge,{of:{confirms:e,transactional:t,plain:!e&&!t}})},{title:"\
Consumers",kind:"number",cell:e=>x(e.consumer_count)},{title:"Prefetch",kind:"number extra",cell:e=>e.prefetch_count||n(U,{})},{title:"Unacked",kind:"number",cell:e=>x(
e.messages_unacknowledged)},{title:"Unconfirmed",kind:"number extra",cell:e=>x(e.messages_unconfirmed)}];function Fo({stalled:e,active:t,prefetch_count:o,messages_unacknowledged:s}){
return e?n(L,{tone:"warn",children:"Not reading"}):o>0&&s>=o?n(L,{tone:"warn",children:"Full"}):t?n(L,{tone:"good",children:"Active"}):n(L,{children:"Standing b\
y"})}var Bt=[{title:"Consumer",sort:"consumer_tag",cell:e=>n("span",{class:"name",children:e.consumer_tag})},{title:"State",cell:Fo},{title:"Connection",sort:"c\
hannel_details.connection_name",kind:"extra",cell:e=>n(Et,{name:e.channel_details.connection_name})},{title:"Prefetch",sort:"prefetch_count",kind:"number extra",
cell:e=>e.ack_required?e.prefetch_count||n(U,{}):"no acks"},{title:"Unacked",sort:"messages_unacknowledged",kind:"number extra",cell:e=>x(e.messages_unacknowledged)},
{title:"Actions",kind:"buttons",cell:e=>n(y,{kind:"quiet",onClick:()=>Bn(e.channel_details.connection_name),children:"Disconnect"})}];function Pn(){return n(R,{
title:"Connections",children:n(P,{children:n(Q,{address:"connections",search:"connections",columns:qo,empty:n($,{icon:"connections",title:"No client is connecte\
d"})})})})}function Nn(){let e={title:"Queue",sort:"queue.name",cell:t=>n(ke,{...t.queue})};return n(R,{title:"Consumers",children:n(P,{children:n(Q,{address:"c\
onsumers",search:"consumers",vhosts:Z(),columns:Bt.toSpliced(1,0,e),empty:n($,{icon:"consumers",title:"Nobody is consuming"})})})})}function Mn({name:e}){let t=C`connections/${e}`,
o=B(t),s=B(`pillarbox/history/${t}`).value,r=o.value;return n(R,{title:e.replace("->","\u2192"),parent:"Connections",about:r&&n(_,{children:[Sn(r)," ",En(r)]}),
actions:r&&n(y,{kind:"danger",onClick:()=>Bn(e),children:"Close connection"}),children:n(q,{from:o,children:i=>n(_,{children:[n("div",{class:"columns",children:[
n(ee,{title:"Messages",series:s,span:1800,format:ue,lines:[["published","Published"],["delivered","Received"]]}),n(ee,{title:"Bytes a second",series:s,span:1800,
format:H,lines:[["bytes_in","From the client"],["bytes_out","To the client"]]})]}),n(P,{title:"Channels",children:n(Q,{address:`${t}/channels`,columns:Io,empty:n(
$,{title:"No channels"})})}),n(P,{title:"Details",children:n(re,{of:[["User",i.user],["Vhost",i.vhost],["Protocol",`${i.protocol}, ${i.ssl_protocol??"unencrypte\
d"}`],["Port's role",i.role],["Heartbeat",i.timeout?se(i.timeout):null],["Connected",new Date(i.connected_at).toLocaleString("en-GB")],["Client",n(ie,{of:i.client_properties})]]})})]})})})}
function Bn(e){T({title:"Close this connection?",text:`The client at ${e.split(" ")[0]} is cut off. Messages that it holds go back to their queues, and its excl\
usive queues are deleted.`,action:"Close connection",destroys:!0,submit:()=>N("DELETE",C`connections/${e}`).then(()=>"Closed the connection")})}var Uo=[{title:"From",sort:"source",cell:({vhost:e,source:t})=>n(Fe,{vhost:e,name:t})},{title:"Key",sort:"routing_key",cell:({routing_key:e})=>e?n("code",{children:e}):
n(U,{})},{title:"Arguments",kind:"extra",cell:e=>n(ie,{of:e.arguments})},{title:"To",sort:"destination",cell:({vhost:e,destination:t,destination_type:o})=>o==="\
queue"?n(ke,{vhost:e,name:t}):n(_,{children:[n(Fe,{vhost:e,name:t})," ",n(L,{children:"exchange"})]})},{title:"Actions",kind:"buttons",cell:e=>e.source&&n(y,{kind:"\
quiet",onClick:()=>Ho(e),children:"Unbind"})}];function je({title:e,vhost:t,address:o,queue:s,source:r}){let i=s?[{name:"source",label:"From exchange"}]:[{name:"\
kind",label:"To",options:["queue","exchange"]},{name:"destination",label:"Named"}];return n(P,{title:e,actions:(s||r)&&n(y,{onClick:()=>T({title:"New binding",action:"\
Bind",fields:[...i,{name:"key",label:"Routing key",optional:!0},ae("arguments","Arguments",'Such as {"x-match": "any", "region": "eu"}')],async submit({text:l,json:m}){
let p=Ln(t,r??l("source"),l("kind")||"queue",s??l("destination"));return await N("POST",p,{routing_key:l("key"),arguments:m("arguments")}),"Added the binding"}}),
children:"New binding"}),children:n(Q,{address:o,columns:Uo,empty:n($,{icon:"routing",title:"No bindings"})})})}function Ln(e,t,o,s){return C`bindings/${e}/e/${t}/${o.
charAt(0)}/${s}`}function Ho({vhost:e,source:t,destination:o,destination_type:s,routing_key:r,properties_key:i}){let a=Ln(e,t,s,o)+C`/${i}`;T({title:"Remove thi\
s binding?",text:`${t} will stop sending messages to ${o} by the key \u201C${r}\u201D.`,action:"Unbind",destroys:!0,submit:()=>N("DELETE",a).then(()=>"Removed t\
he binding")})}var Dn=({durable:e,internal:t,auto_delete:o})=>n(ge,{of:{durable:e,internal:t,"auto-delete":o}});function Rn(){let e=Z(),t=[{title:"Exchange",sort:"name",cell:({
vhost:s,name:r})=>n(Fe,{vhost:s,name:r})},...Qe(e.length>1),{title:"Type",sort:"type",cell:s=>s.type},{title:"Features",kind:"extra",cell:Dn},{title:"Bindings",
sort:"bindings",kind:"number extra",cell:s=>x(s.bindings)},{title:"In",sort:"message_stats.publish_in_details.rate",kind:"number",cell:s=>de(s.message_stats.publish_in_details)},
{title:"Out",sort:"message_stats.publish_out_details.rate",kind:"number extra",cell:s=>de(s.message_stats.publish_out_details)}],o=()=>T({title:"New exchange",action:"\
Create exchange",fields:[{name:"name",label:"Name"},fe(e),{name:"type",label:"Type",value:"topic",hint:"direct, fanout, topic, headers, or an x- type such as x-\
consistent-hash"},{name:"durable",label:"Durable: it outlives a restart",kind:"checkbox",value:!0},{name:"internal",label:"Internal: only other exchanges send t\
o it",kind:"checkbox"},ae("arguments","Arguments",'Such as {"alternate-exchange": "unrouted"}')],async submit({text:s,flag:r,json:i}){let a={type:s("type"),durable:r(
"durable"),internal:r("internal"),arguments:i("arguments")};return await N("PUT",Se(s("vhost"),s("name")),a),`Created exchange ${s("name")}`}});return n(R,{title:"\
Exchanges",actions:n(y,{kind:"primary",disabled:!e.length,onClick:o,children:"New exchange"}),children:n(P,{children:n(Q,{address:"exchanges",search:"exchanges",
vhosts:e,columns:t,empty:n($,{title:"No exchanges"})})})})}function An({vhost:e,name:t}){let o=Se(e,t),s=B(o),r=B(`pillarbox/history/${o}`).value,i=s.value,a=()=>T(
{title:`Delete ${t}?`,text:"Its bindings go with it, and publishing to it will fail. Queues keep their messages.",action:"Delete",destroys:!0,async submit(){return await N(
"DELETE",o),location.hash="#/exchanges",`Deleted exchange ${t}`}}),l=i&&n(_,{children:[n("a",{class:"button",href:C`#/routing/${e}/${i.name}`,children:"Show rou\
ting"}),!i.internal&&n(y,{onClick:()=>Lt(e,i.name,""),children:"Publish"}),!t.startsWith("amq.")&&n(y,{kind:"danger",onClick:a,children:"Delete exchange"})]}),m=i&&
n(_,{children:[n(L,{children:i.type}),n(L,{children:["vhost ",e]}),Dn(i)]});return n(R,{title:_e(i?.name??t),parent:"Exchanges",about:m,actions:l,children:n(q,{
from:s,children:p=>n(_,{children:[n("div",{class:"columns",children:[n(ee,{title:"Rates",series:r,span:1800,format:ue,lines:[["in","In"],["out","Out"]]}),n(P,{title:"\
Details",children:n(re,{of:[["Messages in",x(p.message_stats.publish_in)],["Messages out",x(p.message_stats.publish_out)],["Arguments",n(ie,{of:p.arguments})],[
"Policy",p.policy]]})})]}),n(je,{title:"Sends to",vhost:e,address:`${o}/bindings/source`,source:p.name}),p.name&&n(je,{title:"Receives from",vhost:e,address:`${o}\
/bindings/destination`})]})})})}function Lt(e,t,o){T({title:`Publish to ${t||o||"the default exchange"}`,action:"Publish",fields:[...o?[]:[{name:"key",label:"Ro\
uting key",optional:!0}],{name:"body",label:"Body",kind:"lines",optional:!0},ae("headers","Headers",'Such as {"region": "eu"}'),ae("properties","Properties",'Su\
ch as {"content_type": "application/json"}'),{name:"persistent",label:"Persistent",kind:"checkbox",value:!0}],async submit({text:s,flag:r,json:i}){let a={delivery_mode:r(
"persistent")?2:1,headers:i("headers"),...i("properties")},l={routing_key:o||s("key"),payload:s("body"),payload_encoding:"string",properties:a},{routed:m}=await N(
"POST",`${Se(e,t)}/publish`,l);if(!m)throw new Error("No queue took the message, so it was dropped");return"Published the message"}})}function Qo({reachable:e,in_step:t,copy:o,trouble:s}){return e?o?n(_,{children:[n(L,{tone:"warn",children:"Copying"}),n("small",{children:[H(o[0])," of ",H(o[1])]})]}):
t?n(L,{tone:"good",children:"In step"}):n(L,{tone:"warn",children:"Not in step"}):n(_,{children:[n(L,{tone:"bad",children:"Unreachable"}),n("small",{children:s})]})}
var jo=[{title:"Member",cell:({name:e,address:t})=>n(_,{children:[n("span",{class:"name",children:e}),n("small",{children:t})]})},{title:"Role",cell:({role:e,voter:t})=>n(
_,{children:[Y(e),n("small",{children:!t&&"no vote yet"})]})},{title:"State",cell:Qo},{title:"Behind by",kind:"number extra",cell:({lag_bytes:e})=>e?H(e):n(U,{})}];
function Dt({active:e,copies:t,detail:o,members:s}){if(o)return hn(o);if(!e)return"No member is active.";let r=s.filter(a=>!a.in_step).map(a=>a.name);return[r.length>
0&&`Not in step: ${r.join(", ")}.`,t===1&&"Messages have only one copy."].filter(Boolean).join(" ")||void 0}var Ve=e=>e?.cluster&&e.cluster.role!=="active"?e.cluster:
void 0;function mt({cluster:{active:e,role:t}}){return n(P,{children:n($,{icon:"group",title:t==="standby"?"This member is a standby":"This member is not the ac\
tive",children:[e?n(_,{children:["Queues and clients are on the active, ",n("b",{children:e}),": use its console."]}):"No member serves clients now."," ",n("a",
{href:"#/group",children:"See the HA group"})]})})}function On(){let{value:e,error:t}=B("pillarbox/status",2);return n(R,{title:"HA group",children:n(q,{from:t?
{error:t}:{value:e},children:({cluster:o})=>o?n(Vo,{cluster:o}):n(P,{children:n($,{icon:"group",title:"This broker runs alone",children:["A group outlives the l\
oss of a machine. Start one with ",n("code",{children:"pillarctl cluster init"}),"."]})})})})}function Vo({cluster:e}){let t=Dt(e);return n(_,{children:[t?n(F,{
tone:"warn",title:t}):n(F,{tone:"good",title:"Every member is in step."}),n(P,{title:"Members",children:n(X,{columns:jo,rows:e.members,empty:n($,{icon:"group",title:"\
No members are known yet"})})}),n(P,{title:"Group",children:n(re,{of:[["This member",`${e.name} (${e.role})`],["Active member",e.active],["Copies of a message",
x(e.copies)],["With no standby",e.require_standby?"Nothing is confirmed":"Confirms go on"],["Floating address",e.floating_address],["Failovers seen",x(e.failovers)]]})})]})}var zo={starting:"plain",running:"good",blocked:"warn",down:"bad"},qn="amqp:// is this broker. Another is amqps://user:password@host:port/vhost.",In=({uri:e,queue:t,
exchange:o})=>n(_,{children:[t??o,n("small",{children:/^\w+:\/\/[^/]/.test(e)?e:"this broker"})]}),Go=[{title:"Link",cell:({name:e,kind:t})=>n(_,{children:[n("s\
pan",{class:"name",children:e}),n("small",{children:t==="shovel"?t:`federated ${t}`})]})},{title:"From",kind:"extra",cell:e=>In(e.source)},{title:"To",kind:"ext\
ra",cell:e=>In(e.destination)},{title:"State",cell:({state:e,problem:t})=>n(_,{children:[n(L,{tone:zo[e],children:Y(e)}),n("small",{children:t})]})},{title:"For\
warded",kind:"number extra",cell:e=>x(e.forwarded)},{title:"Actions",kind:"buttons",cell:e=>le()&&n(y,{kind:"quiet",onClick:()=>Jo(e),children:"Reconnect"})}],Wo=[
{title:"Name",cell:({name:e,vhost:t})=>n(_,{children:[n("span",{class:"name",children:e}),n("small",{children:["vhost ",t]})]})},{title:"Kind",cell:({component:e,
status:t})=>n(_,{children:[e,n("small",{children:t.problem})]})},{title:"Settings",kind:"extra",cell:({value:e})=>n(ie,{of:{...e}})},{title:"Actions",kind:"butt\
ons",cell:e=>n(y,{kind:"quiet",onClick:()=>Ko(e),children:"Delete"})}];function Fn(){let e=Z(),t=B("pillarbox/links"),o=(a,l,m,p)=>()=>T({title:`New ${l}`,text:m,
action:"Create",fields:[{name:"name",label:"Name"},fe(e),...p,ae("settings","More settings","Any other fields of the parameter, in JSON")],async submit({text:u,
json:d}){let h={...Object.fromEntries(p.map(({name:c})=>[c,u(c)])),...d("settings")};return await N("PUT",C`parameters/${a}/${u("vhost")}/${u("name")}`,{value:h}),
`Created ${l} ${u("name")}`}}),s=o("shovel","shovel","It moves every message from one queue to another, and loses none.",[{name:"src-uri",label:"From broker",value:"\
amqp://",hint:qn},{name:"src-queue",label:"From queue"},{name:"dest-uri",label:"To broker",value:"amqp://"},{name:"dest-queue",label:"To queue"}]),r=o("federati\
on-upstream","upstream","A policy with federation-upstream then chooses the exchanges and queues that draw from it.",[{name:"uri",label:"Broker",hint:qn}]),i=le()&&
e.length>0&&n(_,{children:[n(y,{onClick:r,children:"New upstream"}),n(y,{kind:"primary",onClick:s,children:"New shovel"})]});return n(R,{title:"Links",about:"Sh\
ovels and federation carry messages between brokers.",actions:i,children:[n(P,{title:"State",children:n(q,{from:t,children:a=>n(X,{columns:Go,rows:a,empty:n($,{
icon:"links",title:"No links yet"})})})}),le()&&n(P,{title:"Parameters",children:n(Q,{address:"parameters",columns:Wo,empty:n($,{icon:"policies",title:"No shove\
ls, upstreams or push subscriptions"})})})]})}function Jo({vhost:e,name:t}){T({title:`Reconnect ${t}?`,text:"Messages that are on their way may be sent twice.",
action:"Reconnect",submit:()=>N("DELETE",C`shovels/vhost/${e}/${t}/restart`).then(()=>`Reconnecting ${t}`)})}function Ko({component:e,vhost:t,name:o}){T({title:`\
Delete ${o}?`,text:"Messages stop flowing through it.",action:"Delete",destroys:!0,submit:()=>N("DELETE",C`parameters/${e}/${t}/${o}`).then(()=>`Deleted ${o}`)})}function Un(){let[e,t]=O({}),o=me(null);ne(()=>{document.title="Log in \xB7 Pillarbox",document.activeElement===document.body&&o.current?.focus()},[]);let s=r=>{
let i=new Ue(new FormData(r));t({busy:!0}),mn(i.text("user"),i.text("password")).catch(a=>t({error:a.message}))};return n("main",{class:"login",children:n("form",
{class:"card",onSubmit:r=>(r.preventDefault(),e.busy||s(r.currentTarget)),children:[n("img",{src:"console/icon.svg",alt:""}),n("h1",{children:"Log in to Pillarb\
ox"}),n("p",{children:location.host}),n("label",{class:"field",children:["User",n("input",{ref:o,name:"user",autocomplete:"username",autocapitalize:"off",required:!0})]}),
n("label",{class:"field",children:["Password",n("input",{name:"password",type:"password",autocomplete:"current-password",required:!0})]}),e.error&&n(F,{tone:"ba\
d",title:e.error}),n("button",{class:"button primary","aria-busy":e.busy,children:"Log in"})]})})}var Zo=[[600,"10 min"],[3600,"1 hour"],[21600,"6 hours"],[86400,"1 day"]],Yo="queues?page=1&page_size=100&sort=oldest_message_age_ms&sort_reverse=true",Xo={memory:[
"bad","Producers are held up, as memory is short"],disk:["bad","Producers are held up, as the disk is nearly full"],store_failed:["bad","Producers are held up, \
as the store has failed"],no_active:["bad","Nobody serves clients"],one_copy:["warn","The group has no spare copy"],group_incomplete:["warn","The group is not w\
hole"]};function Hn(){let[e,t]=O(600),o=B("overview",2),s=B(ce()?"pillarbox/status":null,2).value,r=B(ce()?`pillarbox/history?seconds=${e}`:null,2).value,i=B(Yo),
a=(i.value?.items??[]).filter(d=>d.messages_ready>0),l=a.filter(He),m=o.value&&`${o.value.cluster_name} \xB7 version ${o.value.product_version}`,p=Ve(s),u={series:r,
span:e};return n(R,{title:"Overview",about:m&&m+(s?` \xB7 up ${se(s.uptime_seconds)}`:""),actions:ce()&&n(lt,{label:"Span of the charts",options:Zo,value:e,onChange:t}),
children:[n(q,{from:o,children:({message_stats:d,queue_totals:h,object_totals:c})=>n(_,{children:[!o.error&&i.value&&n(es,{status:s,stuck:l}),p?n(mt,{cluster:p}):
n(at,{of:[["Published",Te(d.publish_details.rate),"/s"],["Delivered",Te(d.deliver_get_details.rate),"/s"],["Ready",x(h.messages_ready)],["Queues",x(c.queues)],[
"Connections",x(c.connections)],["Consumers",x(c.consumers)]]})]})}),ce()&&!p&&n("div",{class:"columns",children:[n(ee,{title:"Rates",...u,format:ue,lines:[["pu\
blished","Published"],["delivered","Delivered"],["acknowledged","Acknowledged"]]}),n(ee,{title:"Backlog",...u,format:Te,lines:[["ready","Ready"],["unacknowledge\
d","Unacknowledged"]]})]}),!p&&n(P,{title:"Waiting longest",actions:n("a",{href:"#/queues",children:"All queues"}),children:n(q,{from:i,children:()=>n(X,{columns:Mt(
!1),rows:[...new Set([...l,...a])].slice(0,5),empty:n($,{icon:"good",title:"No message is waiting"})})})}),ce()&&n("div",{class:"columns three",children:[n(ee,{
title:"Latency",note:"time in a queue",...u,format:se,lines:[["wait_median","Median"],["wait_99","99th percentile"]]}),n(ee,{title:"Memory",note:s&&`limit ${H(s.
memory.limit_bytes)}`,...u,format:H,lines:[["memory","Messages"],["resident","Process"]]}),n(ee,{title:"Disk",note:s&&`${H(s.store.disk_free_bytes)} free`,...u,
format:H,lines:[["disk_used","Used"]]})]})]})}function es({status:e,stuck:t}){if(e?.alarms.length)return n(_,{children:e.alarms.map(({kind:r,detail:i})=>{let[a,
l]=Xo[r]??["warn",`${Y(r)} alarm`];return n(F,{tone:a,title:`${l}:`,children:[i,"."]})})});let o=e?.cluster&&Dt(e.cluster);if(o)return n(F,{tone:"warn",title:o,
children:n("a",{href:"#/group",children:"See the HA group"})});if(Ve(e))return n(F,{tone:"good",title:"Healthy.",children:"No alarms, and every member is in ste\
p."});if(e&&!e.serving)return n(F,{tone:"warn",title:"Not serving clients.",children:"The broker is starting or stopping."});if(t.length>0){let r=t.slice(0,3).map(
i=>i.name).join(", ")+(t.length>3?"\u2026":"");return n(F,{tone:"warn",title:`${G(t.length,"queue")} ${t.length>1?"are":"is"} stuck.`,children:["Consumers are f\
inishing nothing in ",r,"."]})}let s=e?.links.filter(r=>r.state==="down").length;return s?n(F,{tone:"warn",title:`${G(s,"link")} down.`,children:n("a",{href:"#/\
links",children:"See why"})}):n(F,{tone:"good",title:"Healthy.",children:e?"No alarms, and no queue is stuck.":"None of your queues is stuck."})}function jn(){let e=Z(),t=st("administrator","policymaker"),o=r=>t&&n(_,{children:[n(y,{kind:"quiet",onClick:()=>Qn([r.vhost],r),children:"Edit"}),n(y,{kind:"qu\
iet",onClick:()=>ts(r),children:"Delete"})]}),s=[{title:"Policy",sort:"name",cell:r=>n("span",{class:"name",children:r.name})},...Qe(e.length>1),{title:"Pattern",
cell:r=>n("code",{children:r.pattern})},{title:"Applies to",kind:"extra",cell:r=>r["apply-to"]},{title:"Definition",kind:"extra",cell:r=>n(ie,{of:r.definition})},
{title:"Priority",sort:"priority",kind:"number extra",cell:r=>r.priority},{title:"Actions",kind:"buttons",cell:o}];return n(R,{title:"Policies",about:"Settings \
that reach queues and exchanges by name. The match with the highest priority applies.",actions:t&&n(y,{kind:"primary",disabled:!e.length,onClick:()=>Qn(e),children:"\
New policy"}),children:n(P,{children:n(Q,{address:"policies",search:"policies",vhosts:e,columns:s,empty:n($,{icon:"policies",title:"No policies yet",children:"O\
ne can give many queues a length limit or a dead-letter exchange."})})})})}function Qn(e,t){T({title:t?`Edit ${t.name}`:"New policy",text:"It applies at once. A\
 limit on length or age discards the messages that are over it.",action:"Save",fields:[...t?[]:[{name:"name",label:"Name"}],fe(e),{name:"pattern",label:"Pattern",
value:t?.pattern,hint:"A regular expression, such as ^orders\\."},{name:"apply-to",label:"Applies to",value:t?.["apply-to"],options:["queues","exchanges","all",
"classic_queues","quorum_queues"]},{name:"priority",label:"Priority",kind:"number",value:`${t?.priority??0}`},ae("definition","Definition",'Such as {"max-length\
": 10000, "dead-letter-exchange": "dead"}',t?.definition)],async submit({text:o,json:s}){let r={pattern:o("pattern"),"apply-to":o("apply-to"),priority:o("priori\
ty"),definition:s("definition")};return await N("PUT",C`policies/${o("vhost")}/${t?.name??o("name")}`,r),"Saved the policy"}})}function ts({vhost:e,name:t}){T({
title:`Delete policy ${t}?`,text:"What it matches goes back to its own arguments, or to the next policy.",action:"Delete",destroys:!0,submit:()=>N("DELETE",C`policies/${e}/${t}`).
then(()=>`Deleted policy ${t}`)})}var Rt=25;function Me(e){let t=e.properties.headers?.["x-death"];return Array.isArray(t)&&t[0]instanceof Object?t[0]:void 0}function Vn({queue:e}){let t=C`pillarbox/queues/${e.
vhost}/${e.name}`,[o,s]=O([]),[r,i]=O(0),[a,l]=O([]),[m,p]=O(),u=`${t}/messages?count=${Rt}&after=${o.at(-1)??""}&round=${r}`,d=B(u,0),h=me(o),c=d.value&&d.address!==
u?h.current:h.current=o,g=d.value??[],S=g.find(M=>M.id===m)??g[0],b=g.filter(M=>a.includes(M.id)),k=b.map(M=>M.id);ne(()=>l([]),[o]);let E=(M,v,D)=>N("POST",`${t}\
/${M}`,{ids:k,to:D}).then(I=>Gn(v,I)),f=G(k.length,"message"),w="Each goes to the back of the queue in which it last died.",W=n(_,{children:[n(y,{disabled:!b.length||
!b.every(Me),onClick:()=>T({title:`Replay ${f}?`,text:w,action:"Replay",submit:()=>E("replay","Replayed")}),children:"Replay"}),n(y,{disabled:!b.length,onClick:()=>T(
{title:`Move ${f}`,fields:[{name:"to",label:"To queue"}],action:"Move",submit:({text:M})=>E("move","Moved",M("to"))}),children:"Move"}),n(y,{kind:"danger",disabled:!b.
length,onClick:()=>T({title:`Delete ${f}?`,text:"This cannot be undone.",action:"Delete",destroys:!0,submit:()=>E("delete","Deleted")}),children:"Delete"}),g.some(
Me)&&n(y,{kind:"primary",onClick:()=>T({title:"Replay all dead letters?",text:`${e.name} holds ${G(e.messages_ready,"message")}. ${w}`,action:"Replay",submit:()=>ss(
t,e.messages_ready)}),children:"Replay all"})]});return n(P,{children:[n("div",{class:"toolbar",children:[n("label",{class:"check",children:[n("input",{type:"ch\
eckbox","aria-label":"Choose all on this page",checked:b.length>0&&b.length===g.length,onChange:M=>l(M.currentTarget.checked?g.map(v=>v.id):[])}),b.length?`${b.
length} chosen`:`${x(e.messages_ready)} ready`]}),n(y,{kind:"quiet",onClick:()=>i(r+1),children:"Refresh"}),n("div",{class:"actions",children:W})]}),n(q,{from:d,
children:()=>S?n("div",{class:"browser",children:[n("ol",{"aria-label":"Messages",children:g.map((M,v)=>{let D=c.length*Rt+v+1,I=j=>l(j?[...k,M.id]:k.filter(K=>K!==
M.id));return n("li",{class:M===S?"open":"",children:[n("input",{type:"checkbox","aria-label":`Choose message ${D}`,checked:k.includes(M.id),onChange:j=>I(j.currentTarget.
checked)}),n("button",{type:"button","aria-pressed":M===S,onClick:()=>p(M.id),children:[n("span",{children:[n("span",{class:"faint",children:D})," ",n("b",{children:M.
routing_key||"(no key)"}),M.redelivered&&n(L,{tone:"warn",children:"Redelivered"}),Me(M)&&n(L,{tone:"bad",children:oe(Me(M)?.reason)}),n("small",{children:se(M.
age_ms/1e3)})]}),n("samp",{children:M.payload_encoding==="string"?M.payload.slice(0,120)||"(empty)":`${H(M.payload_bytes)} of binary`})]})]},M.id)})}),n(ns,{message:S,
save:()=>os(t,S,g[g.indexOf(S)-1]?.id??c.at(-1))},S.id)]}):n($,{title:c.length?"No more messages":"No message is waiting",children:"Those that a consumer holds \
show here once it returns them."})}),n("footer",{class:"toolbar",children:[n("span",{class:"faint",children:"Browsing consumes nothing, and keeps the order."}),
n(y,{disabled:!c.length,onClick:()=>s(c.slice(0,-1)),children:"Previous"}),n(y,{disabled:!S||c.length*Rt+g.length>=e.messages_ready,onClick:()=>s([...c,g.at(-1).
id]),children:"Next"})]})]})}function zn({payload:e,payload_encoding:t}){return t==="string"?new TextEncoder().encode(e):Uint8Array.from(atob(e),o=>o.charCodeAt(
0))}function ns({message:e,save:t}){let o=zn(e),s=e.payload_encoding==="string"?_n(e.payload):null,[r,i]=O(s?"json":e.payload_encoding==="string"?"text":"hex"),
{headers:a={},...l}=e.properties,m=u=>Object.entries(u).map(([d,h])=>[d,oe(h)]),p=Me(e);return n("article",{"aria-label":"Message",children:[n("div",{class:"act\
ions",children:[n(lt,{label:"Show the body as",options:[["text","Text"],["json","JSON"],["hex","Hex"]],value:r,onChange:i}),n("span",{class:"faint",children:[o.
length<e.payload_bytes&&`first ${H(o.length)} of `,H(e.payload_bytes)]}),n(y,{kind:"quiet",onClick:t,children:"Download"})]}),n("pre",{class:r,tabIndex:0,"aria-\
label":"Body",children:r==="hex"?gn(o):r==="text"?new TextDecoder().decode(o):s??n("span",{class:"faint",children:"This is not valid JSON."})}),n("h3",{children:"\
Delivery"}),n(re,{of:[["exchange",_e(e.exchange)],["routing key",e.routing_key],...p?m({"died in":`${oe(p.queue)} (${oe(p.reason)}, ${oe(p.count)}\xD7)`}):[],...m(
l)]}),Object.keys(a).length>0&&n(_,{children:[n("h3",{children:"Headers"}),n(re,{of:m(a)})]})]})}async function os(e,t,o=""){let s=await ve(`${e}/messages?count\
=1&after=${o}&truncate=${t.payload_bytes}`).catch(()=>[]);s[0]?.id===t.id?Pe("message.bin",zn(s[0])):Ee("The queue has changed: refresh, and try again")}function Gn(e,t){
let o=`${e} ${G(t.done,"message")}${t.gone?`; ${x(t.gone)} had already left the queue`:""}`;if(t.problems.length)throw new Error(`${o}. ${x(t.problems.length)} \
stayed: ${t.problems[0]}`);return o}async function ss(e,t){let o={done:0,gone:0,problems:[]};for(let[s,r]=[0,""];s<t;){let i=await ve(`${e}/messages?count=${Math.
min(100,t-s)}&truncate=0&after=${r}`);if(i.length===0)break;let a=await ve(`${e}/replay`,{ids:i.filter(Me).map(l=>l.id)});[o.done,o.gone,s,r]=[o.done+a.done,o.gone+
a.gone,s+i.length,i.at(-1).id],o.problems.push(...a.problems)}return Tt(),Gn("Replayed",o)}var rs=[["","Summary"],["messages","Messages"],["bindings","Bindings"]];function Wn({vhost:e,name:t,tab:o=""}){let s=C`queues/${e}/${t}`,r=B(s,2),i=r.value,a=i&&
n(_,{children:[n(Nt,{queue:i}),n(ge,{of:{[`vhost ${e}`]:!0,durable:i.durable,exclusive:i.exclusive,"auto-delete":i.auto_delete}})]});return n(R,{title:t,parent:"\
Queues",about:a,actions:i&&n(_,{children:[n(y,{onClick:()=>Lt(e,"",t),children:"Publish"}),n(y,{kind:"danger",onClick:()=>ls(i),children:"Purge"}),n(y,{kind:"da\
nger",onClick:()=>cs(i),children:"Delete queue"})]}),children:n(q,{from:r,children:m=>n(_,{children:[He(m)&&n(is,{queue:m}),n("nav",{class:"tabs","aria-label":"\
Queue",children:rs.map(([p,u])=>n("a",{href:`#/${s}/${p}`,"aria-current":p===o?"page":void 0,children:u}))}),o==="messages"?n(Vn,{queue:m}):o==="bindings"?n(je,
{title:"Bindings",vhost:e,address:`${s}/bindings`,queue:t}):n(as,{queue:m,address:s})]})})})}function is({queue:e}){let t=e.message_stats.redeliver_details.rate;
return t>0?n(F,{tone:"warn",title:"Messages keep coming back.",children:["Consumers take ",ue(t)," and return them all. The first in the queue is the likely cau\
se."]}):n(F,{tone:"warn",title:"Consumers have stopped acknowledging.",children:["They hold ",G(e.messages_unacknowledged,"message"),". Close their connections \
to bring those back to the front."]})}function as({queue:e,address:t}){let o=B(`pillarbox/history/${t}`).value,s=e.oldest_message_age_ms,r=Object.entries(e.discarded).
filter(([,i])=>i>0);return n(_,{children:[n(at,{of:[["Ready",x(e.messages_ready)],["Unacknowledged",x(e.messages_unacknowledged)],["Oldest message",s===null?"\u2014":
se(s/1e3)],["Size",H(e.message_bytes_ready)],["Consumers",x(e.consumers)],["Dead-lettered",x(e.dead_lettered)]]}),n("div",{class:"columns",children:[n(ee,{title:"\
Rates",series:o,span:1800,format:ue,lines:[["published","In"],["delivered","Delivered"],["acknowledged","Acknowledged"]]}),n(ee,{title:"Backlog",series:o,span:1800,
format:Te,lines:[["ready","Ready"],["unacknowledged","Unacknowledged"]]})]}),n(P,{title:"Consumers",children:n(X,{columns:Bt,rows:e.consumer_details?.slice(0,100)??
[],empty:n($,{icon:"consumers",title:"Nobody is consuming"})})}),n(P,{title:"Settings",children:n(re,{of:[["Type",e.type],["Arguments",n(ie,{of:e.arguments})],[
"Policy",e.policy&&n(_,{children:[e.policy," ",n(ie,{of:e.effective_policy_definition??{}})]})],["Memory",H(e.memory)],["Discarded",r.map(([i,a])=>`${Y(i)}: ${x(
a)}`).join(" \xB7 ")||null]]})})]})}function ls({vhost:e,name:t,messages_ready:o}){T({title:`Purge ${t}?`,text:`This discards every ready message, of which ther\
e are ${x(o)} now. It cannot be undone.`,action:"Purge",destroys:!0,submit:()=>N("DELETE",C`queues/${e}/${t}/contents`).then(()=>`Purged ${t}`)})}function cs({vhost:e,
name:t,messages:o}){T({title:`Delete ${t}?`,text:`The queue goes with its ${G(o,"message")} and its bindings, and its consumers are cancelled. It cannot be undo\
ne.`,action:"Delete",destroys:!0,async submit(){return await N("DELETE",C`queues/${e}/${t}`),location.hash="#/queues",`Deleted queue ${t}`}})}var[ht,Be]=[176,44],[us,At,pt]=[416,58,24];function Jn(e){let t=new Map,o=(d,h)=>{let c=`${h} ${d}`;return t.get(c)??t.set(c,{name:d,isQueue:h,x:0,y:0}).get(c)},
s=[];for(let d of e.toSorted((h,c)=>h.from.localeCompare(c.from)||h.to.localeCompare(c.to))){let[h,c]=[o(d.from,!1),o(d.to,d.toQueue)];s.some(g=>g.from===h&&g.to===
c)||s.push({from:h,to:c,labels:[]}),d.label&&s.find(g=>g.from===h&&g.to===c)?.labels.push(d.label)}let r=[...t.values()],i=new Set,a=pt,l=(d,h)=>{let c=s.filter(
g=>g.from===d&&g.to!==d&&!i.has(g.to)).map(g=>g.to);[d,...c].forEach(g=>i.add(g)),c.forEach(g=>l(g,h+1)),d.x=pt+h*us,d.y=c.length?(c[0].y+c.at(-1).y)/2:(a+=At)-
At},m=r.filter(d=>!s.some(h=>h.to===d)),p=d=>ft([d],s,"from","to").size,u=m.map(d=>({root:d,size:p(d)})).sort((d,h)=>h.size-d.size);for(let d of[...u.map(({root:h})=>h),
...r.filter(h=>!h.isQueue)])i.has(d)||(l(d,0),a+=pt);return r.sort((d,h)=>d.y-h.y||d.x-h.x),{nodes:r,edges:s,width:Math.max(...r.map(({x:d})=>d))+ht+pt,height:a-
(At-Be)}}function ft(e,t,o,s){let r=new Set(e);for(let i of r)t.forEach(a=>a[o]===i&&r.add(a[s]));return r}var Zn=500,Ot=`page=1&page_size=${Zn}`;function Yn({firstVhost:e,firstExchange:t}){let o=Z(),[s,r]=O(e),i=s??o[0],a=o.map(l=>[l,l]);return n(R,{title:"Routing",
about:"Type a key to see which queues a message would reach. Nothing is sent.",actions:o.length>1&&n(Ie,{label:"Vhost",options:a,value:i??"",onChange:r}),children:i!==
void 0&&n(ds,{vhost:i,first:i===e?t:void 0},i)})}function ds({vhost:e,first:t}){let o=B(C`exchanges/${e}?`+`${Ot}&sort=bindings&sort_reverse=true`,10).value?.items??
[],[s,r]=O(t),[i,a]=O(),[l,m]=O(""),p=s??o[0]?.name,u=B(C`bindings/${e}?`+`${Ot}&declared=true`,10),d=p===""||(u.value?.total_count??0)>Zn,h=B(d&&p!==void 0?`${Se(
e,p)}/bindings/source?${Ot}`:null,10),{reached:c,problem:g}=ms(e,p,qe(i),qe(l)),S=o.map(b=>[b.name,_e(b.name)]).sort();return n(P,{children:[n("div",{class:"too\
lbar",children:[n(Ie,{label:"Exchange",options:S,value:p??"",onChange:r}),n("input",{type:"search",class:"grow","aria-label":"Routing key",placeholder:"Routing \
key, such as orders.eu.created",spellcheck:!1,autocapitalize:"off",value:i??"",onInput:b=>a(b.currentTarget.value)}),n("input",{type:"text",class:"grow","aria-l\
abel":"Headers",placeholder:'Headers, such as {"region": "eu"}',spellcheck:!1,value:l,onInput:b=>m(b.currentTarget.value)})]}),n("p",{class:"verdict","aria-live":"\
polite",children:[g??(c?c.length?`Reaches ${G(c.length,"queue")}:`:"Reaches no queue.":"Choose an exchange, and type a key."),c?.slice(0,30).map(b=>n(_,{children:[
" ",n(ke,{vhost:e,name:b})]}))]}),n(q,{from:d?h:u,children:({items:b,total_count:k})=>b.length===0?n($,{icon:"routing",title:"No bindings yet",children:"Bind a \
queue to an exchange, and it shows here."}):n(_,{children:[n(ps,{vhost:e,bindings:b,exchanges:o,source:p,reached:c,pick:r}),d&&n("footer",{class:"toolbar faint",
children:["This exchange alone: ",x(b.length)," of its ",G(k,"binding"),"."]})]})})]})}function ms(e,t,o,s){let[r,i]=[];try{r=Pt(s,"headers")}catch(u){i=u.message}
let l=r&&t!==void 0&&(o!==void 0||s!=="")?C`pillarbox/route/${e}/${t||"amq.default"}`:null,{value:m,error:p}=B(l,10,{routing_key:o??"",headers:r});return{reached:m?.
queues,problem:i??p?.message}}var Kn=(e,t)=>e.length>t?`${e.slice(0,t-1)}\u2026`:e;function ps({vhost:e,bindings:t,exchanges:o,source:s,reached:r,pick:i}){let a=({
routing_key:f,arguments:w})=>[f,...Object.entries(w).map(([W,M])=>`${W}=${oe(M)}`)].filter(Boolean).join(" "),l=o.filter(f=>typeof f.arguments["alternate-exchan\
ge"]=="string"),{nodes:m,edges:p,width:u,height:d}=Jn([...t.map(f=>({from:f.source,to:f.destination,toQueue:f.destination_type==="queue",label:a(f)})),...l.map(
f=>({from:f.name,to:oe(f.arguments["alternate-exchange"]),toQueue:!1,label:"otherwise"}))]),h=m.filter(f=>f.isQueue&&r?.includes(f.name)),c=ft(m.filter(f=>!f.isQueue&&
f.name===s),p,"from","to"),g=ft(h,p,"to","from"),S=f=>h.includes(f)||c.has(f)&&g.has(f),b=f=>f?"lit":r?"dim":"",k=({from:f,to:w,labels:W})=>{let[M,v,D,I]=[f.x+ht,
f.y+Be/2,w.x,w.y+Be/2],j=M+56,K=p.filter(z=>z.to===w&&z.labels.length).findIndex(z=>z.from===f);return n("g",{class:`edge ${b(S(f)&&S(w))}`,children:[n("title",
{children:W.join(`
`)}),n("path",{d:`M${M} ${v}C${j} ${v} ${j-20} ${I} ${j+36} ${I}H${D}m-6 -4l6 4-6 4`}),K<2&&n("text",{x:D-14,y:I+(K>0?16:-7),"text-anchor":"end",children:Kn(W.join(
", "),20)})]})},E=f=>n("a",{class:`node ${b(S(f))} ${!f.isQueue&&f.name===s?"source":""}`,href:f.isQueue?C`#/queues/${e}/${f.name}`:"#/routing",onClick:w=>f.isQueue||
(w.preventDefault(),i(f.name)),children:[n("title",{children:_e(f.name)}),n("rect",{x:f.x,y:f.y,width:ht,height:Be,rx:f.isQueue?6:Be/2}),n("text",{x:f.x+18,y:f.
y+19,children:Kn(_e(f.name),20)}),n("text",{x:f.x+18,y:f.y+34,class:"kind",children:f.isQueue?"queue":`${o.find(w=>w.name===f.name)?.type??""} exchange`})]});return n(
"div",{class:"scroll graph",children:n("svg",{width:u,height:d,role:"group","aria-label":"Exchanges, bindings and queues",children:[p.toSorted((f,w)=>+S(f.to)-+S(
w.to)).map(k),m.map(E)]})})}var hs=[{title:"Address",cell:e=>n("code",{children:e.address})},{title:"Role",cell:e=>e.role},{title:"Transport",cell:e=>e.tls?n(L,{tone:"good",children:"TLS"}):
n(L,{tone:"warn",children:e.sctp?"SCTP, unencrypted":"Unencrypted"})},{title:"Connections",kind:"number extra",cell:e=>x(e.connections)},{title:"Refused",kind:"\
number extra",cell:e=>x(e.refused)}];function Xn(){let e=B("pillarbox/status"),t=B("pillarbox/system",60),o=t.value&&le()&&n(_,{children:[n(y,{onClick:gs,children:"\
Roll back"}),n(y,{kind:"primary",onClick:fs,children:"Install an update"})]});return n(R,{title:"System",about:e.value&&`Pillarbox ${e.value.version} \xB7 up ${se(
e.value.uptime_seconds)}`,actions:le()&&n(_,{children:[n(y,{onClick:_s,children:"Export definitions"}),n(y,{onClick:bs,children:"Import definitions"})]}),children:[
t.value?.status.notices.map(s=>n(F,{tone:"warn",title:s})),n(P,{title:"Appliance",actions:o,children:t.error?.word==="no_appliance"?n($,{icon:"system",title:"Th\
is is not an appliance",children:"Update it the way that it was installed, such as with the package manager."}):n(q,{from:t,children:({status:s})=>n(re,{of:[["N\
ame",s.hostname],["Version",n(_,{children:[s.version," ",s.on_trial&&n(L,{tone:"warn",children:"On trial"})]})],["System",`Slot ${s.slot}, root ${s.root_hash.slice(
0,12)}`],["Addresses",Object.entries(s.addresses).map(([r,i])=>`${r}: ${i.join(" ")}`).join(" \xB7 ")],["SSH key",s.ssh_fingerprint]]})})}),n(P,{title:"Client p\
orts",children:n(q,{from:e,children:({listeners:s})=>n(X,{columns:hs,rows:s,empty:n($,{title:"No ports are open"})})})})]})}var eo=e=>e.notes.join(" ");function fs(){
T({title:"Install an update",text:"The signature is checked, the idle slot is written, and the appliance reboots, which cuts off every client. If the new versio\
n does not come up healthy, this one comes back.",action:"Install and reboot",destroys:!0,fields:[{name:"bundle",label:"A pillarbox.update file",kind:"file"}],submit:({
file:e})=>N("POST","pillarbox/system/update",e("bundle")).then(eo)})}function gs(){T({title:"Roll back?",text:"The appliance reboots into the version before the\
 last update, which cuts off every client.",action:"Roll back and reboot",destroys:!0,submit:()=>N("POST","pillarbox/system/rollback").then(eo)})}function _s(){
un("definitions").then(e=>Pe("definitions.json",e),e=>Ee(e.message))}function bs(){T({title:"Import definitions",text:"The file applies whole or not at all. It \
replaces the users, permissions and policies that it names.",action:"Import",fields:[{name:"file",label:"An export of Pillarbox or RabbitMQ",kind:"file"}],submit:({
file:e})=>N("POST","definitions",e("file")).then(()=>"Imported the definitions")})}var no="With commas: administrator, monitoring, policymaker or management. Applications need none.",oo=e=>e.tags.length?n(ge,{of:Object.fromEntries(e.tags.map(t=>[
t,!0]))}):n(U,{});function so(){let e=B("permissions").value??[],t=r=>e.filter(i=>i.user===r.name).map(i=>i.vhost).join(", ");return n(R,{title:"Users",actions:n(
y,{kind:"primary",onClick:()=>T({title:"New user",action:"Create user",fields:[{name:"name",label:"Name"},{name:"password",label:"Password",kind:"password",optional:!0,
hint:"With none, the user logs in by certificate only."},{name:"tags",label:"Tags",optional:!0,hint:no}],async submit({text:r}){let i=C`users/${r("name")}`;if(await ve(
i).catch(()=>null))throw new Error(`There is already a user named ${r("name")}`);return await N("PUT",i,{password:r("password"),tags:r("tags")}),location.hash=`\
#/${i}`,`Created user ${r("name")}`}}),children:"New user"}),children:n(P,{children:n(Q,{address:"users",search:"users",columns:[{title:"User",sort:"name",cell:({
name:r})=>n("a",{class:"name",href:C`#/users/${r}`,children:r})},{title:"Tags",cell:oo},{title:"Vhosts",kind:"extra",cell:r=>t(r)||n(U,{})},{title:"Logs in with",
kind:"extra",cell:r=>r.has_password?"Password or certificate":"Certificate only"}],empty:n($,{title:"No users"})})})})}function ro({name:e}){let t=C`users/${e}`,
o=B(t),s=l=>T({title:`Edit ${e}`,action:"Save",fields:[{name:"tags",label:"Tags",optional:!0,hint:no,value:l.tags.join(", ")},{name:"password",label:"New passwo\
rd",kind:"password",optional:!0,hint:"Leave it empty to keep the old one."}],submit:({text:m})=>N("PUT",t,{tags:m("tags"),password:m("password")||void 0}).then(
()=>`Saved ${e}`)}),r=()=>T({title:`Delete ${e}?`,text:`The user's connections are closed at once.${e===ot()?.user?" This is you: you will be logged out.":""}`,
action:"Delete",destroys:!0,async submit(){return await N("DELETE",t),location.hash="#/users",`Deleted user ${e}`}}),i=o.value,a=i&&n(_,{children:[n(y,{onClick:()=>s(
i),children:"Edit"}),n(y,{kind:"danger",onClick:r,children:"Delete user"})]});return n(R,{title:e,parent:"Users",about:i?.tags.length?oo(i):null,actions:a,children:n(
q,{from:o,children:()=>n(_,{children:[n(to,{user:e,isTopic:!1}),n(to,{user:e,isTopic:!0})]})})})}function to({user:e,isTopic:t}){let o=Z(),[s,r]=t?["topic-permi\
ssions","topic permission"]:["permissions","permission"],i=[t?"exchange":"configure","write","read"],a=u=>T({title:`Set a ${r}`,text:`Patterns are regular expre\
ssions for ${t?"routing keys":"the names of queues and exchanges"}. An empty one allows nothing.`,action:"Save",fields:[fe(u?[u.vhost]:o),...i.map(d=>({name:d,label:Y(
d),optional:d!=="exchange",value:u?.[d]??(d==="exchange"?"amq.topic":".*")}))],async submit({text:d}){return await N("PUT",C`${s}/${d("vhost")}/${e}`,Object.fromEntries(
i.map(h=>[h,d(h)]))),`Saved the ${r}`}}),l=({vhost:u,exchange:d})=>T({title:`Remove this ${r}?`,text:t?`${e} may then use any key on ${d}.`:`${e} is cut off fro\
m vhost ${u} at once.`,action:"Remove",destroys:!0,submit:()=>N("DELETE",C`${s}/${u}/${e}`+(t?C`/${d}`:"")).then(()=>`Removed the ${r}`)}),m=[{title:"Vhost",cell:u=>u.
vhost},...i.map(u=>({title:Y(u),cell:d=>d[u]?n("code",{children:d[u]}):n(U,{})})),{title:"Actions",kind:"buttons",cell:u=>n(_,{children:[n(y,{kind:"quiet",onClick:()=>a(
u),children:"Edit"}),n(y,{kind:"quiet",onClick:()=>l(u),children:"Remove"})]})}],p=t?"Any routing key is allowed":"This user cannot connect to any vhost yet";return n(
P,{title:Y(`${r}s`),actions:n(y,{disabled:!o.length,onClick:()=>a(),children:["Add ",r]}),children:n(Q,{address:C`users/${e}/${s}`,columns:m,empty:n($,{icon:"ce\
rtificates",title:p})})})}var ys=[{title:"Vhost",sort:"name",cell:e=>n("span",{class:"name",children:e.name})},{title:"Description",kind:"extra",cell:e=>e.description||n(U,{})},{title:"M\
essages",sort:"messages",kind:"number",cell:e=>x(e.messages)},{title:"In",kind:"number extra",cell:e=>de(e.message_stats.publish_details)},{title:"Out",kind:"nu\
mber extra",cell:e=>de(e.message_stats.deliver_get_details)},{title:"Actions",kind:"buttons",cell:e=>n(y,{kind:"quiet",onClick:()=>ks(e),children:"Delete"})}];function io(){
return n(R,{title:"Vhosts",about:"Each has its own queues, exchanges and permissions.",actions:n(y,{kind:"primary",onClick:vs,children:"New vhost"}),children:n(
P,{children:n(Q,{address:"vhosts",search:"vhosts",columns:ys,empty:n($,{icon:"vhosts",title:"No vhosts"})})})})}function vs(){T({title:"New vhost",action:"Creat\
e vhost",fields:[{name:"name",label:"Name"},{name:"description",label:"Description",optional:!0}],submit:({text:e})=>N("PUT",C`vhosts/${e("name")}`,{description:e(
"description")}).then(()=>`Created vhost ${e("name")}`)})}function ks({name:e,messages:t}){T({title:`Delete vhost ${e}?`,text:`All its queues, exchanges and pol\
icies go, with ${G(t,"message")}. It cannot be undone.`,fields:[{name:"name",label:"Type its name to go ahead"}],action:"Delete",destroys:!0,async submit({text:o}){
if(o("name")!==e)throw new Error("That is not its name");return await N("DELETE",C`vhosts/${e}`),`Deleted vhost ${e}`}})}var ao=[{name:"overview",title:"Overview",onStandby:!0,page:()=>n(Hn,{})},{name:"queues",title:"Queues",heading:"Messaging",page:(e,t,o)=>t?n(Wn,{vhost:e,name:t,
tab:o}):n(Tn,{})},{name:"exchanges",title:"Exchanges",page:(e,t)=>t?n(An,{vhost:e,name:t}):n(Rn,{})},{name:"routing",title:"Routing",page:(e,t)=>n(Yn,{firstVhost:e,
firstExchange:t})},{name:"connections",title:"Connections",page:e=>e?n(Mn,{name:e}):n(Pn,{})},{name:"consumers",title:"Consumers",page:()=>n(Nn,{})},{name:"poli\
cies",title:"Policies",heading:"Administration",page:()=>n(jn,{})},{name:"users",title:"Users",allowed:le,page:e=>e?n(ro,{name:e}):n(so,{})},{name:"vhosts",title:"\
Vhosts",allowed:le,page:()=>n(io,{})},{name:"certificates",title:"Certificates",allowed:le,page:()=>n(kn,{})},{name:"links",title:"Links",allowed:ce,page:()=>n(
Fn,{})},{name:"group",title:"HA group",allowed:ce,onStandby:!0,page:()=>n(On,{})},{name:"system",title:"System",allowed:ce,onStandby:!0,page:()=>n(Xn,{})}];function xs(){
try{return(location.hash.slice(2)||"overview").split("/").map(decodeURIComponent)}catch{return[]}}function Cs(){let e=document.documentElement.dataset,t=e.theme?
e.theme==="dark":matchMedia("(prefers-color-scheme: dark)").matches;localStorage.setItem("theme",e.theme=t?"light":"dark")}function ws({user:e}){it(window,"hash\
change");let[t,...o]=xs(),s=JSON.stringify([t,...o.slice(0,2)]),[r,i]=O(!1),a=me(null),{value:l,error:m}=B(ce()?"pillarbox/status":"health/checks/is-in-service"),
p=Ve(l);ye(()=>{i(!1),a.current?.focus({preventScroll:!0}),scrollTo(0,0)},[s]);let u=ao.find(d=>d.name===t);return n(_,{children:[n("aside",{class:r?"open":"",children:[
n("header",{children:[n("a",{class:"brand",href:"#/overview",children:[n("img",{src:"console/icon.svg",alt:""}),"Pillarbox"]}),n("button",{type:"button",class:"\
bare menu","aria-label":"Menu","aria-expanded":r,onClick:()=>i(!r),children:n(pe,{name:"menu"})})]}),n("nav",{"aria-label":"Sections",children:ao.filter(d=>d.allowed?.()??
!0).map(d=>n(_,{children:[d.heading&&n("p",{children:d.heading}),n("a",{href:`#/${d.name}`,"aria-current":d===u?"page":void 0,onClick:()=>i(!1),children:[n(pe,{
name:d.name}),d.title]})]}))}),n("footer",{children:[n("span",{children:e}),n("button",{type:"button",class:"bare","aria-label":"Switch theme",title:"Switch the\
me",onClick:Cs,children:n(pe,{name:"theme"})}),n("button",{type:"button",class:"bare","aria-label":"Log out",title:"Log out",onClick:()=>pn().catch(d=>Ee(d.message)),
children:n(pe,{name:"leave"})})]})]}),n("main",{ref:a,tabIndex:-1,children:[m&&n(F,{tone:"bad",title:`${m.message}.`,children:"What you see may be out of date. \
Trying again\u2026"}),u?p&&!u.onStandby?n(R,{title:u.title,children:n(mt,{cluster:p})}):u.page(...o):n($,{icon:"search",title:"There is no such page"})]},s),n(yn,
{})]})}function $s(){let e=ot();Kt(e?n(ws,{user:e.user}):n(Un,{}),document.body)}addEventListener("keydown",e=>{e.key!=="/"||e.target.closest("input, textarea, \
select, dialog")||(e.preventDefault(),document.querySelector("input[type=search]")?.focus())});document.documentElement.dataset.theme=localStorage.getItem("them\
e")??"";$e.addEventListener("session",$s);dn();
